import { NO_USAGE } from "../../lib/usage.js";

export const text = (text, fields = {}) => ({ type: "text", text, ...fields });
export const image = { type: "image", data: "aGk=", mimeType: "image/png" };
export const thought = (thinking, thinkingSignature, fields = {}) => ({
  type: "thinking",
  thinking,
  thinkingSignature,
  ...fields,
});
export const call = (id, fields = {}) => ({ type: "toolCall", id, name: "look", arguments: {}, ...fields });

export const user = (content) => ({ role: "user", content });

/** A response that `model` wrote. */
export const response = (model, content, fields = {}) => ({
  role: "assistant",
  content,
  api: model.api,
  provider: model.provider,
  model: model.id,
  usage: NO_USAGE,
  stopReason: "stop",
  timestamp: 0,
  ...fields,
});

export const result = (toolCallId, said = "ok", fields = {}) => ({
  role: "toolResult",
  toolCallId,
  toolName: "look",
  content: [text(said)],
  isError: false,
  ...fields,
});
