import type { ToolResult } from "./agentEvents.js";
import { copyData } from "./copyData.js";
import { describeError } from "./failure.js";
import { isJsonObject, type JsonObject } from "./json.js";
import type { ImageContent, TextContent } from "./messages.js";

const RESULT_FIELDS = new Set(["content", "details", "isError", "usage", "terminate"]);

/** A result that tells the model why its call failed. */
export function errorResult(text: string): ToolResult {
  return { content: [{ type: "text", text }], isError: true };
}

/** Makes a well-formed result of whatever a tool gave. Later changes to `output` do not reach it. */
export function toToolResult(output: unknown): ToolResult {
  if (output instanceof Error) return errorResult(describeError(output));
  const data = copyData(output);
  if (!isResult(data)) return { content: data === undefined || data === null ? [] : [textBlock(data)] };
  const blocks: unknown[] = [data.content ?? []].flat();
  return { ...data, content: blocks.map((block) => (isBlock(block) ? block : textBlock(block))) };
}

// Data such as `{ path, content }` is no result, and must reach the model whole.
function isResult(data: unknown): data is JsonObject {
  if (!isJsonObject(data)) return false;
  if (Array.isArray(data.content) && data.content.every(isBlock)) return true;
  const fields = Object.keys(data);
  return fields.length > 0 && fields.every((field) => RESULT_FIELDS.has(field));
}

function isBlock(block: unknown): block is TextContent | ImageContent {
  if (!isJsonObject(block)) return false;
  if (block.type === "text") return typeof block.text === "string";
  return block.type === "image" && typeof block.data === "string" && typeof block.mimeType === "string";
}

function textBlock(data: unknown): TextContent {
  return { type: "text", text: typeof data === "string" ? data : (JSON.stringify(data, reveal) ?? "") };
}

// JSON shows each of these as `{}`, which would tell the model that there was nothing.
function reveal(_key: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return describeError(value);
  return typeof value === "bigint" ? value.toString() : value;
}
