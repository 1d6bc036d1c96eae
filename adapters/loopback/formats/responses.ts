import type { JsonObject } from "../../../lib/json.js";
import type { PlannedBlock } from "../../testing/planReply.js";
import { openaiError } from "./openaiError.js";
import { namedFrame, SSE } from "./sse.js";
import { CREATED, DEFAULT_SIGNATURE, promptTokens } from "./WireFormat.js";
import type { ReplyEncoder, ReplyHeader, WireFormat } from "./WireFormat.js";

const ID_PREFIXES = { text: "msg", thinking: "rs", toolCall: "fc" };
const INCOMPLETE_REASONS = { length: "max_output_tokens", filtered: "content_filter" };

/** https://platform.openai.com/docs/api-reference/responses-streaming */
export const responsesFormat: WireFormat = {
  basePath: "/v1",
  route: /\/responses$/,
  contentType: SSE,
  wording: {
    context_overflow: [
      "Your input exceeds the context window of this model. Please adjust your input and try again.",
      400,
    ],
  },
  createEncoder,
  frame: namedFrame,
  refuse: (error) => ({ body: { error: openaiError(error) } }),
};

function createEncoder({ serial, modelId, usage }: ReplyHeader): ReplyEncoder {
  const finishedItems: JsonObject[] = [];
  let sequence = 0;
  const event = (type: string, fields: JsonObject) => ({ type, sequence_number: sequence++, ...fields });
  const idOf = ({ content, index }: PlannedBlock) => `${ID_PREFIXES[content.type]}_${serial}_${index}`;
  const itemEvent = (type: string, block: PlannedBlock, fields: JsonObject) =>
    event(`response.${type}`, { item_id: idOf(block), output_index: block.index, ...fields });
  const responseEvent = (type: string, status: string, fields?: JsonObject) =>
    event(`response.${type}`, {
      response: {
        id: `resp_${serial}`,
        object: "response",
        created_at: CREATED,
        status,
        error: null,
        incomplete_details: null,
        model: modelId,
        output: finishedItems.filter(Boolean),
        usage: null,
        ...fields,
      },
    });

  return {
    start: () => [responseEvent("created", "in_progress"), responseEvent("in_progress", "in_progress")],
    open(block) {
      const item = itemOf(block, idOf(block), false);
      const added = event("response.output_item.added", { output_index: block.index, item });
      if (block.content.type === "toolCall") return [added];
      return block.content.type === "text"
        ? [added, itemEvent("content_part.added", block, { content_index: 0, part: textPart("") })]
        : [added, itemEvent("reasoning_summary_part.added", block, { summary_index: 0, part: summaryPart("") })];
    },
    delta(block, delta) {
      if (block.content.type === "toolCall") return [itemEvent("function_call_arguments.delta", block, { delta })];
      return block.content.type === "text"
        ? [itemEvent("output_text.delta", block, { content_index: 0, delta, logprobs: [] })]
        : [itemEvent("reasoning_summary_text.delta", block, { summary_index: 0, delta })];
    },
    close(block) {
      const { content, text, index } = block;
      const item = (finishedItems[index] = itemOf(block, idOf(block), true));
      const events = [];
      if (content.type === "text") {
        events.push(itemEvent("output_text.done", block, { content_index: 0, text, logprobs: [] }));
        events.push(itemEvent("content_part.done", block, { content_index: 0, part: textPart(text) }));
      } else if (content.type === "thinking") {
        events.push(itemEvent("reasoning_summary_text.done", block, { summary_index: 0, text }));
        events.push(itemEvent("reasoning_summary_part.done", block, { summary_index: 0, part: summaryPart(text) }));
      } else {
        events.push(itemEvent("function_call_arguments.done", block, { arguments: text }));
      }
      return [...events, event("response.output_item.done", { output_index: index, item })];
    },
    finish(reason) {
      const counts = {
        input_tokens: promptTokens(usage),
        input_tokens_details: { cached_tokens: usage.cacheRead },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: usage.reasoning ?? 0 },
        total_tokens: promptTokens(usage) + usage.output,
      };
      if (reason === "stop" || reason === "toolUse")
        return [responseEvent("completed", "completed", { usage: counts })];
      const incomplete_details = { reason: INCOMPLETE_REASONS[reason] };
      return [responseEvent("incomplete", "incomplete", { usage: counts, incomplete_details })];
    },
    fail(failure) {
      const error = openaiError(failure);
      const { code, message } = error;
      return [event("error", { error }), responseEvent("failed", "failed", { error: { code, message } })];
    },
  };
}

function itemOf({ content, text }: PlannedBlock, id: string, isDone: boolean): JsonObject {
  const status = isDone ? "completed" : "in_progress";
  if (content.type === "text") {
    return { id, type: "message", status, content: isDone ? [textPart(text)] : [], role: "assistant" };
  }
  if (content.type === "thinking") {
    const encrypted_content = content.thinkingSignature ?? DEFAULT_SIGNATURE;
    return { id, type: "reasoning", encrypted_content, summary: isDone ? [summaryPart(text)] : [] };
  }
  return { id, type: "function_call", status, arguments: isDone ? text : "", call_id: content.id, name: content.name };
}

function textPart(text: string): JsonObject {
  return { type: "output_text", annotations: [], logprobs: [], text };
}

function summaryPart(text: string): JsonObject {
  return { type: "summary_text", text };
}
