import type { ToolResult } from "../../lib/agentEvents.js";
import type { JsonObject } from "../../lib/json.js";
import type { SessionState } from "../../lib/sessionState.js";

/** `950`, `12.3k`, `1.2M`. */
export function formatCount(count: number): string {
  if (count < 1000) return `${count}`;
  return count < 999_950 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

/** Tokens and cost so far. It is empty until there are any. */
export function formatUsage({ usage }: SessionState): string {
  if (!usage.totalTokens) return "";
  const { total } = usage.cost;
  return joinParts(
    `${formatCount(usage.input + usage.cacheRead + usage.cacheWrite)} in`,
    `${formatCount(usage.output)} out`,
    total > 0 && `$${total.toFixed(total < 1 ? 4 : 2)}`,
  );
}

/** The parts that are there, on one line. */
export function joinParts(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** A call's name, and its arguments if it has any. */
export function formatCall(name: string, args: JsonObject = {}, indent = 0): string {
  const json = JSON.stringify(args, null, indent);
  return json === "{}" ? name : `${name} ${json}`;
}

/** The text of a message or a tool's result, with a word for each image. */
export function formatContent(content: string | ToolResult["content"]): string {
  if (typeof content === "string") return content;
  return content.map((block) => (block.type === "text" ? block.text : `[${block.mimeType}]`)).join("\n");
}
