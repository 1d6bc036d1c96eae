import { FailureError } from "../../lib/failure.js";
import type { Context } from "../../lib/request.js";

const BLOCK_TYPES = new Map([
  ["user", ["text", "image"]],
  ["assistant", ["text", "thinking", "toolCall"]],
  ["toolResult", ["text", "image"]],
  ["system", ["text"]],
]);

/** Histories come from files and untyped code too, and what we cannot read must not be dropped in silence. */
export function checkMessage(message: Context["messages"][number], index: number): void {
  const problem = problemOf(message);
  if (problem) throw new FailureError("invalid_request", `context.messages[${index}] ${problem}.`);
}

function problemOf(message: Context["messages"][number]): string | undefined {
  const types = BLOCK_TYPES.get(message?.role);
  if (!types) return `has the role "${message?.role}", not one of ${[...BLOCK_TYPES.keys()].join(", ")}`;
  const mayBeText = message.role === "user" || message.role === "system";
  if (mayBeText && typeof message.content === "string") return undefined;
  if (!Array.isArray(message.content))
    return `needs content that is ${mayBeText ? "a string or " : ""}an array of blocks`;
  for (const block of message.content) {
    if (!types.includes(block?.type)) return `has a "${block?.type}" block, not ${types.join(" or ")}`;
    if (block.type === "text" && typeof block.text !== "string") return "has a text block without text";
    if (block.type === "image" && !(typeof block.data === "string" && block.mimeType)) {
      return "has an image block without base64 data or a mimeType";
    }
  }
  return undefined;
}
