import type { JsonObject } from "../../lib/json.js";
import { cacheFields, namedSchema, resolveEffort, sessionHeader, toolParameters } from "../openai/requestParts.js";
import type { ProviderCall, ProviderRequest } from "../provider/ProviderAdapter.js";
import { compatOf, type OpenAIResponsesCompat } from "./dialects.js";
import { toInputItems } from "./toInputItems.js";

/** OpenAI's models without reasoning, which refuse a request for its encrypted form. */
const NEVER_REASONS = /^(ft:)?(gpt-[34]|chatgpt-)|^gpt-5-chat/;

/** https://platform.openai.com/docs/api-reference/responses/create */
export function buildRequest(call: ProviderCall): ProviderRequest {
  const { model, options, responseFormat } = call;
  const compat = compatOf(model);
  const format = compat.supportsJsonSchema
    ? responseFormat && { type: "json_schema", ...namedSchema(responseFormat) }
    : responseFormat && { type: "json_object" };
  const body = {
    model: model.id,
    input: toInputItems(call, compat),
    stream: true,
    store: compat.supportsStore ? false : undefined,
    max_output_tokens: outputLimit(call, compat),
    temperature: options.temperature,
    text: format && { format },
    ...toolFields(call, compat),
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
  if (maxTokens === undefined || !compat.supportsMaxOutputTokens) return undefined;
  return Math.max(maxTokens, compat.minOutputTokens ?? maxTokens);
}

function toolFields({ tools, options: { toolChoice } }: ProviderCall, compat: OpenAIResponsesCompat): JsonObject {
  if (tools.length === 0) return {};
  // Left unsaid, `strict` is on here, and makes every optional parameter required.
  const offered = tools.map(({ name, description, parameters }) => ({
    type: "function",
    name,
    description,
    parameters: toolParameters(parameters),
    strict: false,
  }));
  if (typeof toolChoice !== "object") return { tools: offered, tool_choice: toolChoice };
  return compat.supportsNamedToolChoice
    ? { tools: offered, tool_choice: { type: "function", name: toolChoice.name } }
    : { tools: offered.filter((tool) => tool.name === toolChoice.name), tool_choice: "required" };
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
