import type { FailureError, FailureKind } from "../../../lib/failure.js";
import type { JsonObject } from "../../../lib/json.js";
import type { AssistantContent } from "../../../lib/messages.js";
import { namedFrame, SSE } from "./sse.js";
import { DEFAULT_SIGNATURE, type ReplyEncoder, type ReplyHeader, type WireFormat } from "./WireFormat.js";

const STOP_REASONS = { stop: "end_turn", length: "max_tokens", toolUse: "tool_use", filtered: "refusal" };

const ERROR_TYPES: Partial<Record<FailureKind, string>> = {
  rate_limit: "rate_limit_error",
  overloaded: "overloaded_error",
  timeout: "timeout_error",
  auth: "authentication_error",
  quota: "billing_error",
  context_overflow: "invalid_request_error",
  invalid_request: "invalid_request_error",
};

/** https://docs.anthropic.com/en/docs/build-with-claude/streaming */
export const anthropicFormat: WireFormat = {
  basePath: "",
  route: /\/v1\/messages$/,
  contentType: SSE,
  wording: {
    overloaded: ["Overloaded", 529],
    quota: ["Your credit balance is too low to access the Anthropic API.", 402],
    context_overflow: ["prompt is too long: 210000 tokens > 200000 maximum", 400],
  },
  createEncoder,
  frame: namedFrame,
  refuse: (error) => ({ body: errorEvent(error) }),
};

function createEncoder({ serial, modelId, usage }: ReplyHeader): ReplyEncoder {
  const { cacheWrite1h = 0 } = usage;
  const inputUsage = {
    input_tokens: usage.input,
    cache_creation_input_tokens: usage.cacheWrite,
    cache_read_input_tokens: usage.cacheRead,
  };
  const cache_creation = {
    ephemeral_5m_input_tokens: usage.cacheWrite - cacheWrite1h,
    ephemeral_1h_input_tokens: cacheWrite1h,
  };
  const blockDelta = (index: number, delta: JsonObject) => ({ type: "content_block_delta", index, delta });
  return {
    start: () => [
      {
        type: "message_start",
        message: {
          model: modelId,
          id: `msg_${serial}`,
          type: "message",
          role: "assistant",
          content: [],
          stop_reason: null,
          stop_sequence: null,
          usage: { ...inputUsage, cache_creation, output_tokens: 1, service_tier: "standard" },
        },
      },
      { type: "ping" },
    ],
    open: ({ index, content }) => [{ type: "content_block_start", index, content_block: emptyBlock(content) }],
    delta({ index, content }, text) {
      if (content.type === "text") return [blockDelta(index, { type: "text_delta", text })];
      if (content.type === "toolCall") return [blockDelta(index, { type: "input_json_delta", partial_json: text })];
      return content.redacted ? [] : [blockDelta(index, { type: "thinking_delta", thinking: text })];
    },
    close({ index, content }) {
      const stop = { type: "content_block_stop", index };
      if (content.type !== "thinking" || content.redacted) return [stop];
      const signature = content.thinkingSignature ?? DEFAULT_SIGNATURE;
      return [blockDelta(index, { type: "signature_delta", signature }), stop];
    },
    finish: (reason) => [
      {
        type: "message_delta",
        delta: { stop_reason: STOP_REASONS[reason], stop_sequence: null },
        usage: { ...inputUsage, output_tokens: usage.output },
      },
      { type: "message_stop" },
    ],
    fail: (error) => [errorEvent(error)],
  };
}

function emptyBlock(content: AssistantContent): JsonObject {
  if (content.type === "text") return { type: "text", text: "" };
  if (content.type === "toolCall") return { type: "tool_use", id: content.id, name: content.name, input: {} };
  if (content.redacted) return { type: "redacted_thinking", data: content.thinkingSignature ?? DEFAULT_SIGNATURE };
  return { type: "thinking", thinking: "", signature: "" };
}

function errorEvent({ failure, message }: FailureError): JsonObject {
  return { type: "error", error: { type: ERROR_TYPES[failure.kind] ?? "api_error", message } };
}
