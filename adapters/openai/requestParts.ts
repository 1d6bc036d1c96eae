import { FailureError } from "../../lib/failure.js";
import type { JsonObject } from "../../lib/json.js";
import type { ImageContent, TextContent } from "../../lib/messages.js";
import type { Tool } from "../../lib/request.js";
import { resolveThinking, type Thinking } from "../provider/thinking.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import type { OpenAICompat } from "./dialect.js";
import { meetsStrictRules } from "./meetsStrictRules.js";

const MAX_NAME_LENGTH = 64;
const JWT = /^eyJ[\w-]*\.[\w-]+\./;

/** The header that carries a key or token. */
export function keyHeader(apiKey: string, compat: OpenAICompat): Record<string, string> {
  const isAzureKey = compat.apiKeyHeader === "api-key" && !JWT.test(apiKey);
  return isAzureKey ? { "api-key": apiKey } : { authorization: `Bearer ${apiKey}` };
}

/** The header that sends a session's requests to one cache. */
export function sessionHeader(call: ProviderCall, compat: OpenAICompat): Record<string, string> {
  const key = cacheKey(call);
  return key && compat.sessionHeader ? { [compat.sessionHeader.toLowerCase()]: encodeURIComponent(key) } : {};
}

/** The fields that steer prompt caching, which is otherwise automatic. */
export function cacheFields(
  call: ProviderCall,
  compat: OpenAICompat,
): { prompt_cache_key?: string; prompt_cache_retention?: "24h" } {
  const isLong = call.options.cacheRetention === "long" && compat.supportsLongCacheRetention;
  return {
    prompt_cache_key: compat.promptCacheKeyMode === "enabled" ? cacheKey(call) : undefined,
    prompt_cache_retention: isLong ? "24h" : undefined,
  };
}

function cacheKey({ options: { sessionId, cacheRetention } }: ProviderCall): string | undefined {
  // Long ids tend to share their beginning.
  return sessionId && cacheRetention !== "none" ? sessionId.slice(-MAX_NAME_LENGTH).toWellFormed() : undefined;
}

/** The system prompt as a message, or `undefined` if there is nothing to say. */
export function systemMessage(
  { model, systemPrompt, responseFormat }: ProviderCall,
  compat: OpenAICompat,
): { role: "system" | "developer"; content: string } | undefined {
  const paragraphs = [systemPrompt];
  if (responseFormat && !compat.supportsJsonSchema) {
    const { description = "", schema } = responseFormat;
    paragraphs.push(`Answer with JSON alone, matching this JSON Schema:\n${JSON.stringify(schema)}`, description);
  }
  const content = paragraphs.filter(Boolean).join("\n\n");
  const role = model.reasoning && compat.supportsDeveloperRole ? "developer" : "system";
  return content ? { role, content } : undefined;
}

/** The call's `responseFormat`, as the Responses API takes it. */
export function outputFormat({ responseFormat }: ProviderCall, compat: OpenAICompat): JsonObject | undefined {
  if (!responseFormat) return undefined;
  if (!compat.supportsJsonSchema) return { type: "json_object" };
  const { name, description, schema, strict = meetsStrictRules(schema) } = responseFormat;
  const safeName = (name || "response").slice(0, MAX_NAME_LENGTH).replace(/[^\w-]/g, "_");
  return { type: "json_schema", name: safeName, description, schema, strict };
}

/** The call's `responseFormat`, as Chat Completions takes it. */
export function chatOutputFormat(call: ProviderCall, compat: OpenAICompat): JsonObject | undefined {
  const format = outputFormat(call, compat);
  if (!format?.schema) return format;
  const { type, ...json_schema } = format;
  return { type, json_schema };
}

/** `tools` and `tool_choice`. `wrap` gives a function's fields the API's shape. */
export function toolFields(
  { tools, options: { toolChoice } }: ProviderCall,
  compat: OpenAICompat,
  wrap: (fields: JsonObject) => JsonObject,
): JsonObject {
  // OpenAI refuses an empty list, and a choice without a list.
  if (tools.length === 0) return {};
  const declare = ({ name, description, parameters }: Tool<JsonObject>): JsonObject =>
    wrap({ name, description, parameters: asObjectSchema(parameters) });
  if (!toolChoice || typeof toolChoice === "string") return { tools: tools.map(declare), tool_choice: toolChoice };
  const chosen = tools.find(({ name }) => name === toolChoice.name);
  if (!chosen) {
    throw new FailureError("invalid_request", `toolChoice names "${toolChoice.name}", which is not among the tools.`);
  }
  return compat.supportsNamedToolChoice
    ? { tools: tools.map(declare), tool_choice: wrap({ name: chosen.name }) }
    : { tools: [declare(chosen)], tool_choice: "required" };
}

/** OpenAI refuses parameters that do not say that they are an object, and with which properties. */
function asObjectSchema(schema: JsonObject): JsonObject {
  return schema.type && schema.properties ? schema : { type: "object", properties: {}, ...schema };
}

/** An image as a URL. */
export function dataUrl({ mimeType, data }: ImageContent): string {
  return `data:${mimeType};base64,${data}`;
}

/** The text blocks of a user message or tool result, a line each. */
export function joinText(content: readonly (TextContent | ImageContent)[]): string {
  return content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
}

/** Stands for a tool result without content, which some servers refuse. */
export const NO_OUTPUT = "(no output)";

/** How hard to ask the model to think, or `undefined` to say nothing. */
export function resolveEffort({ model, options }: ProviderCall, compat: OpenAICompat): Thinking | undefined {
  // A model without reasoning refuses even `none`, so that takes the word of the model or its dialect.
  const off = model.reasoning ? "none" : null;
  const thinking = resolveThinking(model, options.reasoning, { off, ...compat.reasoningEffortMap });
  return options.reasoning === "off" && thinking?.level !== "off" ? undefined : thinking;
}
