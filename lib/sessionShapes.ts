import { isJsonObject } from "./json.js";

/** Whether a value has what a session reads of a message. */
export function isMessage(message: unknown): boolean {
  if (!isJsonObject(message)) return false;
  const { role, content } = message;
  if (role === "assistant" || role === "toolResult") return isBlocks(content);
  return role === "user" ? isContent(content) : typeof role === "string";
}

/** Whether a value is text, or a list of content blocks. */
export function isContent(content: unknown): boolean {
  return typeof content === "string" || isBlocks(content);
}

function isBlocks(content: unknown): boolean {
  return Array.isArray(content) && content.every(isBlock);
}

function isBlock(block: unknown): boolean {
  return isJsonObject(block) && (block.type !== "text" || typeof block.text === "string");
}
