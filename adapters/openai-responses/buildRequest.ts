import type { JsonObject } from "../../lib/json.js";
import {
  cacheFields,
  chatOutputFormat,
  outputFormat,
  resolveEffort,
  sessionHeader,
  toolFields,
} from "../openai/requestParts.js";
import type { ProviderCall, ProviderRequest } from "../provider/ProviderAdapter.js";
import { compatOf, type OpenAIResponsesCompat } from "./dialects.js";
import { toInputItems } from "./toInputItems.js";

/** OpenAI's models without reasoning, which refuse a request for its encrypted form. */
const NEVER_REASONS = /^(ft:)?(gpt-[34]|chatgpt-)|^gpt-5-chat/;

/** https://platform.openai.com/docs/api-reference/responses/create */
export function buildRequest(call: ProviderCall): ProviderRequest {
  const { model, options } = call;
  const compat = compatOf(model);
  const body = {
    model: model.id,
    input: toInputItems(call, compat),
    stream: true,
    store: compat.supportsStore ? false : undefined,
    max_output_tokens: outputLimit(call, compat),
    temperature: options.temperature,
    ...formatField(call, compat),
    ...toolFields(call, compat, asFunction),
    ...reasoningFields(call, compat),
    ...cacheFields(call, compat),
  };
  return { path: "/responses", headers: sessionHeader(call, compat), body };
}

/** The token limit that is sent. */
export function outputLimit(
  { options: { maxTokens } }: ProviderCall,
  compat: OpenAIResponsesCompat,
): number | undefined {
  if (!maxTokens || !compat.supportsMaxOutputTokens) return undefined;
  return Math.max(maxTokens, compat.minOutputTokens ?? maxTokens);
}

function formatField(call: ProviderCall, compat: OpenAIResponsesCompat): JsonObject {
  if (!call.responseFormat) return {};
  return compat.responseFormatField === "response_format"
    ? { response_format: chatOutputFormat(call, compat) }
    : { text: { format: outputFormat(call, compat) } };
}

/** Left unsaid, `strict` is on in this API, and makes every optional parameter required. */
function asFunction(fields: JsonObject): JsonObject {
  return { type: "function", ...fields, strict: fields.parameters ? false : undefined };
}

function reasoningFields(call: ProviderCall, compat: OpenAIResponsesCompat): JsonObject {
  const thinking = resolveEffort(call, compat);
  const summary = thinking?.level === "off" || compat.reasoningSummary === "none" ? undefined : compat.reasoningSummary;
  // Most models reason unasked, and need that reasoning back just the same.
  const mayReason = call.model.reasoning ?? (thinking !== undefined || !NEVER_REASONS.test(call.model.id));
  return {
    reasoning: thinking && compat.supportsReasoningEffort ? { effort: thinking.word, summary } : undefined,
    include: mayReason && compat.supportsEncryptedReasoning ? ["reasoning.encrypted_content"] : undefined,
  };
}
