import type { JsonObject } from "./json.js";
import type { AssistantMessage, TextContent, ThinkingContent, ToolCall } from "./messages.js";

// Each of these gives what a spread would. They run for every delta, and a spread that has met more than four shapes of
// object is several times slower than a literal, so the usual shapes are written out.

/** `{ ...message, content }`. */
export function messageWith(message: AssistantMessage, content: AssistantMessage["content"]): AssistantMessage {
  const { role, api, provider, model, usage, stopReason, timestamp, responseId, responseModel } = message;
  const isWhole = role && api && provider && model && usage && stopReason && timestamp !== undefined;
  const count = isWhole ? fieldCount(message) : 0;
  if (count === 10 && responseId && responseModel) {
    return { role, content, api, provider, model, usage, stopReason, timestamp, responseId, responseModel };
  }
  return count === 8 ? { role, content, api, provider, model, usage, stopReason, timestamp } : { ...message, content };
}

/** `{ ...block, text }`. */
export function textWith(block: TextContent, text: string): TextContent {
  const { type, textSignature } = block;
  const count = fieldCount(block);
  if (count === 2) return { type, text };
  return count === 3 && textSignature ? { type, text, textSignature } : { ...block, text };
}

/** `{ ...block, thinking }`. */
export function thinkingWith(block: ThinkingContent, thinking: string): ThinkingContent {
  const { type, thinkingSignature } = block;
  const count = fieldCount(block);
  if (count === 2) return { type, thinking };
  return count === 3 && thinkingSignature ? { type, thinking, thinkingSignature } : { ...block, thinking };
}

/** `{ ...call, arguments }`. */
export function toolCallWith(call: ToolCall, args: JsonObject): ToolCall {
  const { type, id, name } = call;
  return id && name && fieldCount(call) === 4 ? { type, id, name, arguments: args } : { ...call, arguments: args };
}

function fieldCount(object: object): number {
  let count = 0;
  for (const _key in object) count++;
  return count;
}
