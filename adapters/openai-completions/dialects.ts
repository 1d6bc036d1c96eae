import type { JsonObject } from "../../lib/json.js";
import type { Model } from "../../lib/model.js";
import {
  AZURE,
  COMMON_EFFORTS,
  EFFORTS_WITH_NONE,
  OPENAI,
  OPENROUTER,
  resolveCompat,
  XAI,
  type Dialect,
  type OpenAICompat,
} from "../openai/dialect.js";

/** How a Chat Completions server differs from others. Put any of these in `model.compat`. */
export interface OpenAICompletionsCompat extends OpenAICompat {
  /** The field that carries `maxTokens`. */
  readonly maxTokensField?: "max_tokens" | "max_completion_tokens";
  /** `stream_options.include_usage` is sent. */
  readonly supportsUsageInStreaming?: boolean;
  /** `false` takes `[DONE]` without a `finish_reason` for a normal end. */
  readonly supportsFinishReason?: boolean;
  /** The fields that turn reasoning on and off. */
  readonly thinkingFormat?: "openai" | "openrouter" | "deepseek" | "zai" | "together" | "qwen" | "qwen-chat-template";
  /** Every assistant message has `reasoning_content`, if only "". */
  readonly requiresReasoningContentOnAssistantMessages?: boolean;
  /** The model's reasoning is sent back as text, for a server that refuses the field that it came in. */
  readonly requiresThinkingAsText?: boolean;
  /** A step whose calls are unsigned, such as another model's, gets Gemini's placeholder for a thought signature. */
  readonly requiresThoughtSignatures?: boolean;
  /** A tool result names its tool. */
  readonly requiresToolResultName?: boolean;
  /** An assistant message is put between tool results and a user message. */
  readonly requiresAssistantAfterToolResult?: boolean;
  /** An assistant message with only tool calls has "" for its content, rather than `null`. */
  readonly requiresNonNullAssistantContent?: boolean;
  /** `tools: []` is sent when the history has tool calls and no tool is on offer. */
  readonly requiresToolsWithToolHistory?: boolean;
  /** `mistral` ids are exactly 9 letters or digits. Others have up to 40 characters. */
  readonly toolCallIdFormat?: "openai" | "mistral";
  /** `anthropic` marks the system prompt and the last message with `cache_control`. */
  readonly cacheControlFormat?: "anthropic" | "none";
  /** Tokens that `total_tokens` has beyond the prompt and the completion are reasoning. */
  readonly countsReasoningOnlyInTotal?: boolean;
  /** OpenRouter's routing preferences, sent as `provider`. */
  readonly openRouterRouting?: JsonObject;
}

/** The form that the most servers accept. */
const DEFAULTS: OpenAICompletionsCompat = {
  maxTokensField: "max_tokens",
  supportsUsageInStreaming: true,
  supportsReasoningEffort: true,
  reasoningEffortMap: COMMON_EFFORTS,
  supportsJsonSchema: true,
  supportsNamedToolChoice: true,
};

const NEW_LIMIT = { maxTokensField: "max_completion_tokens" } as const;
const SWITCH_ONLY = { supportsReasoningEffort: false, reasoningEffortMap: { off: "none" } } as const;
const MISTRAL_HISTORY = { toolCallIdFormat: "mistral", requiresAssistantAfterToolResult: true } as const;
/** Those demands come from the models' tokenizer, whoever serves them. */
const MISTRAL_MODEL = /(mis|mix|minis|magis|devs|codes|pix)tral/i;
const CHAT_TEMPLATE: OpenAICompletionsCompat = {
  thinkingFormat: "qwen-chat-template",
  reasoningEffortMap: EFFORTS_WITH_NONE,
  requiresNonNullAssistantContent: true,
};

const DIALECTS: Readonly<Record<string, Dialect<OpenAICompletionsCompat>>> = {
  openai: { ...OPENAI, ...NEW_LIMIT },
  // Dated `api-version`s refuse the fields that came after them.
  azure: { ...AZURE, ...NEW_LIMIT, supportsStore: false, promptCacheKeyMode: "disabled" },
  openrouter: {
    ...OPENROUTER,
    thinkingFormat: "openrouter",
    models: [[/^~?anthropic\//, { cacheControlFormat: "anthropic", supportsLongCacheRetention: true }]],
  },
  deepseek: {
    thinkingFormat: "deepseek",
    reasoningEffortMap: { off: "none", minimal: null, xhigh: null },
    requiresReasoningContentOnAssistantMessages: true,
    requiresNonNullAssistantContent: true,
    supportsJsonSchema: false,
  },
  groq: {
    ...NEW_LIMIT,
    models: [[/qwen3/, { reasoningEffortMap: { ...EFFORTS_WITH_NONE, low: null, medium: null, high: "default" } }]],
  },
  xai: { ...XAI, ...NEW_LIMIT },
  mistral: {
    ...MISTRAL_HISTORY,
    supportsUsageInStreaming: false,
    requiresToolResultName: true,
    reasoningEffortMap: { ...COMMON_EFFORTS, low: null, medium: null },
    models: [[/^magistral/, { supportsReasoningEffort: false }]],
  },
  cerebras: NEW_LIMIT,
  together: {
    ...SWITCH_ONLY,
    thinkingFormat: "together",
    models: [[/gpt-oss/, { ...DEFAULTS, thinkingFormat: "openai" }]],
  },
  google: {
    requiresThoughtSignatures: true,
    requiresToolResultName: true,
    countsReasoningOnlyInTotal: true,
    models: [[/gemini-2\.5-flash/, { reasoningEffortMap: EFFORTS_WITH_NONE }]],
  },
  zai: { ...SWITCH_ONLY, thinkingFormat: "zai", supportsJsonSchema: false },
  moonshotai: { ...SWITCH_ONLY, thinkingFormat: "deepseek", requiresReasoningContentOnAssistantMessages: true },
  alibaba: { ...SWITCH_ONLY, thinkingFormat: "qwen" },
  ollama: { reasoningEffortMap: EFFORTS_WITH_NONE, requiresNonNullAssistantContent: true },
  snowflake: { ...NEW_LIMIT, supportsFinishReason: false },
  vllm: CHAT_TEMPLATE,
  lmstudio: { supportsNamedToolChoice: false, requiresNonNullAssistantContent: true },
  llamacpp: { ...CHAT_TEMPLATE, supportsNamedToolChoice: false },
};

/** The settings for a model on Chat Completions. */
export function compatOf(model: Model): OpenAICompletionsCompat {
  return resolveCompat(model, MISTRAL_MODEL.test(model.id) ? { ...DEFAULTS, ...MISTRAL_HISTORY } : DEFAULTS, DIALECTS);
}
