import type { JsonObject } from "../../lib/json.js";
import { cacheFields, chatOutputFormat, resolveEffort, sessionHeader, toolFields } from "../openai/requestParts.js";
import type { ProviderCall, ProviderRequest } from "../provider/ProviderAdapter.js";
import { compatOf, type OpenAICompletionsCompat } from "./dialects.js";
import { toChatMessages, type ChatMessage } from "./toChatMessages.js";

/** https://platform.openai.com/docs/api-reference/chat/create */
export function buildRequest(call: ProviderCall): ProviderRequest {
  const { model, options } = call;
  const compat = compatOf(model);
  const messages = toChatMessages(call, compat);
  const usesMarkers = compat.cacheControlFormat === "anthropic";
  const body = {
    model: model.id,
    messages: usesMarkers ? withCacheMarkers(messages, call, compat) : messages,
    stream: true,
    stream_options: compat.supportsUsageInStreaming ? { include_usage: true } : undefined,
    store: compat.supportsStore ? false : undefined,
    [compat.maxTokensField ?? "max_tokens"]: options.maxTokens,
    temperature: options.temperature,
    response_format: chatOutputFormat(call, compat),
    provider: compat.openRouterRouting,
    tools: compat.requiresToolsWithToolHistory && messages.some(({ role }) => role === "tool") ? [] : undefined,
    ...toolFields(call, compat, (fields) => ({ type: "function", function: fields })),
    ...thinkingFields(call, compat),
    ...(!usesMarkers && cacheFields(call, compat)),
  };
  return { path: "/chat/completions", headers: sessionHeader(call, compat), body };
}

function thinkingFields(call: ProviderCall, compat: OpenAICompletionsCompat): JsonObject {
  const thinking = resolveEffort(call, compat);
  if (!thinking) return {};
  const isOn = thinking.level !== "off";
  const effort = compat.supportsReasoningEffort ? thinking.word : undefined;
  const reasoning_effort = isOn ? effort : undefined;
  switch (compat.thinkingFormat) {
    case "openrouter":
      return { reasoning: effort ? { effort } : { enabled: isOn } };
    case "deepseek":
      return { reasoning_effort, thinking: { type: isOn ? "enabled" : "disabled" } };
    case "zai":
      return { reasoning_effort, thinking: isOn ? { type: "enabled", clear_thinking: false } : { type: "disabled" } };
    case "together":
      return { reasoning_effort, reasoning: { enabled: isOn } };
    case "qwen":
      return { reasoning_effort, enable_thinking: isOn };
    case "qwen-chat-template":
      return { reasoning_effort, chat_template_kwargs: { enable_thinking: isOn } };
    default:
      return { reasoning_effort: effort };
  }
}

/** Claude caches only up to a marker: https://openrouter.ai/docs/features/prompt-caching */
function withCacheMarkers(
  messages: readonly ChatMessage[],
  { options: { cacheRetention } }: ProviderCall,
  compat: OpenAICompletionsCompat,
): readonly ChatMessage[] {
  if (cacheRetention === "none") return messages;
  const ttl = cacheRetention === "long" && compat.supportsLongCacheRetention ? "1h" : undefined;
  return messages.map((message, index) => {
    const { role, content } = message;
    if (!content || (role !== "system" && role !== "developer" && index < messages.length - 1)) return message;
    const parts: readonly JsonObject[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral", ttl } }) };
  });
}
