import type { JsonObject } from "./json.js";
import type { AssistantContent, AssistantMessage } from "./messages.js";

// Each of these makes a function that gives what a spread would. One runs for every delta, and a spread that has met
// more than four shapes of object is several times slower than a literal, so the usual shapes are written out.

/** The part of a block that its deltas add to. */
export type BlockValue = string | JsonObject;

/** Makes `(content) => ({ ...message, content })`. */
export function messageCopier(message: AssistantMessage): (content: AssistantMessage["content"]) => AssistantMessage {
  const { role, api, provider, model, usage, stopReason, timestamp, responseId, responseModel } = message;
  const isWhole = role && api && provider && model && usage && stopReason && timestamp !== undefined;
  const count = isWhole ? Object.keys(message).length : 0;
  if (count === 8) return (content) => ({ role, content, api, provider, model, usage, stopReason, timestamp });
  if (count === 10 && responseId && responseModel) {
    return (content) => ({
      role,
      content,
      api,
      provider,
      model,
      usage,
      stopReason,
      timestamp,
      responseId,
      responseModel,
    });
  }
  return (content) => ({ ...message, content });
}

/** Makes a function that copies a block with other `text`, `thinking` or `arguments`, whichever it has. */
export function blockCopier(block: AssistantContent): (value: BlockValue) => AssistantContent;
export function blockCopier(block: AssistantContent): (value: never) => AssistantContent {
  const count = Object.keys(block).length;
  if (block.type === "text") {
    const { type, textSignature } = block;
    if (count === 2) return (text) => ({ type, text });
    return count === 3 && textSignature ? (text) => ({ type, text, textSignature }) : (text) => ({ ...block, text });
  }
  if (block.type === "thinking") {
    const { type } = block;
    return count === 2 ? (thinking) => ({ type, thinking }) : (thinking) => ({ ...block, thinking });
  }
  const { type, id, name } = block;
  return count === 4 && id && name
    ? (value) => ({ type, id, name, arguments: value })
    : (value) => ({ ...block, arguments: value });
}
