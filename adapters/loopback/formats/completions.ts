import type { JsonObject } from "../../../lib/json.js";
import { openaiError } from "./openaiError.js";
import { dataFrame, SSE } from "./sse.js";
import { CREATED, promptTokens, type ReplyEncoder, type ReplyHeader, type WireFormat } from "./WireFormat.js";

const FINISH_REASONS = { stop: "stop", length: "length", toolUse: "tool_calls", filtered: "content_filter" };

/** https://platform.openai.com/docs/api-reference/chat-streaming, with thinking in `reasoning_content`. */
export const completionsFormat: WireFormat = {
  basePath: "/v1",
  route: /\/chat\/completions$/,
  contentType: SSE,
  wording: {
    context_overflow: [
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens.",
      400,
    ],
  },
  createEncoder,
  frame: (event) => dataFrame(event),
  refuse: (error) => ({ body: { error: openaiError(error) } }),
};

function createEncoder({ serial, modelId, usage }: ReplyHeader): ReplyEncoder {
  const id = `chatcmpl-${serial}`;
  const chunk = (choices: JsonObject[], usage: JsonObject | null) => ({
    id,
    object: "chat.completion.chunk",
    created: CREATED,
    model: modelId,
    service_tier: "default",
    system_fingerprint: "fp_loopback",
    choices,
    usage,
  });
  const choice = (delta: JsonObject, finish_reason: string | null = null) =>
    chunk([{ index: 0, delta, logprobs: null, finish_reason }], null);
  // This API counts tool calls apart from other blocks.
  const callIndexes = new Map<number, number>();

  return {
    start: () => [choice({ role: "assistant", content: "", refusal: null })],
    open({ index: blockIndex, content }) {
      if (content.type !== "toolCall") return [];
      const index = callIndexes.size;
      callIndexes.set(blockIndex, index);
      const call = { index, id: content.id, type: "function", function: { name: content.name, arguments: "" } };
      return [choice({ tool_calls: [call] })];
    },
    delta({ index, content }, text) {
      if (content.type === "text") return [choice({ content: text })];
      if (content.type === "thinking") return [choice({ reasoning_content: text })];
      return [choice({ tool_calls: [{ index: callIndexes.get(index), function: { arguments: text } }] })];
    },
    close: () => [],
    finish: (reason) => [
      choice({}, FINISH_REASONS[reason]),
      chunk([], {
        prompt_tokens: promptTokens(usage),
        completion_tokens: usage.output,
        total_tokens: promptTokens(usage) + usage.output,
        prompt_tokens_details: { cached_tokens: usage.cacheRead },
        completion_tokens_details: { reasoning_tokens: usage.reasoning ?? 0 },
      }),
      "[DONE]",
    ],
    fail: (error) => [{ error: openaiError(error) }],
  };
}
