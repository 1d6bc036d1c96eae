import type { Model } from "../../lib/model.js";

/** The settings that both OpenAI APIs have. */
export interface OpenAICompat {
  /** `api-key` is Azure's header for a key. An Entra token still goes in `authorization`. */
  readonly apiKeyHeader?: "authorization" | "api-key";
  /** The system prompt of a model with `reasoning: true` has the role `developer`. */
  readonly supportsDeveloperRole?: boolean;
  /** `store: false` is sent. */
  readonly supportsStore?: boolean;
  /** The `reasoning` level is sent as an effort. */
  readonly supportsReasoningEffort?: boolean;
  /** The server's word for each level, or `null` for one that it lacks. `model.thinkingLevelMap` goes over it. */
  readonly reasoningEffortMap?: Model["thinkingLevelMap"];
  /** `enabled` sends `sessionId` as `prompt_cache_key`. */
  readonly promptCacheKeyMode?: "enabled" | "disabled";
  /** `cacheRetention: "long"` is passed on. */
  readonly supportsLongCacheRetention?: boolean;
  /** The header that carries `sessionId`, for a server that routes its cache by one. */
  readonly sessionHeader?: string;
  /** `responseFormat` is sent as a schema. Otherwise the schema goes in the system prompt, with JSON mode on. */
  readonly supportsJsonSchema?: boolean;
  /** `false` forces a named tool by offering it alone, with `tool_choice: "required"`. */
  readonly supportsNamedToolChoice?: boolean;
}

/** What one provider does differently from most, and what some of its models, by id, do differently again. */
export type Dialect<TCompat> = TCompat & { readonly models?: readonly (readonly [RegExp, TCompat])[] };

/** The three efforts that every server with the setting knows. */
export const COMMON_EFFORTS: Model["thinkingLevelMap"] = { off: null, minimal: null, xhigh: null, max: null };

/** Those three, and `none`. */
export const EFFORTS_WITH_NONE: Model["thinkingLevelMap"] = { ...COMMON_EFFORTS, off: "none" };

/** OpenAI's own servers, on either API. */
export const OPENAI: Dialect<OpenAICompat> = {
  supportsDeveloperRole: true,
  supportsStore: true,
  promptCacheKeyMode: "enabled",
  supportsLongCacheRetention: true,
  reasoningEffortMap: {},
  models: [
    [/^(o\d|gpt-oss|codex-mini|gpt-5-codex)/, { reasoningEffortMap: { ...COMMON_EFFORTS, off: "low" } }],
    [/^gpt-5(-mini|-nano|-\d|$)/, { reasoningEffortMap: { off: "minimal", xhigh: null, max: null } }],
    [/^gpt-5\.1(-\d|$)/, { reasoningEffortMap: EFFORTS_WITH_NONE }],
    [/^gpt-5\.\d-codex/, { reasoningEffortMap: { off: "low", minimal: null, max: null } }],
    [/^gpt-5\.[2-5](?!\d|-pro|-chat)/, { reasoningEffortMap: { off: "none", minimal: null, max: null } }],
  ],
};

/** Azure OpenAI, on either API. */
export const AZURE: Dialect<OpenAICompat> = { ...OPENAI, apiKeyHeader: "api-key", supportsLongCacheRetention: false };

/** OpenRouter, on either API. It fits the effort to each model itself. */
export const OPENROUTER: OpenAICompat = {
  reasoningEffortMap: { off: "none", max: null },
  sessionHeader: "x-session-id",
};

/** xAI, on either API. Older Grok models refuse an effort. */
export const XAI: Dialect<OpenAICompat> = {
  sessionHeader: "x-grok-conv-id",
  models: [
    [/^grok-3-mini/, { reasoningEffortMap: { ...COMMON_EFFORTS, medium: null } }],
    [/^grok-4\.3/, { reasoningEffortMap: EFFORTS_WITH_NONE }],
    [/^grok-([23]|4(-|$|\.20)|code|build)/, { supportsReasoningEffort: false }],
  ],
};

const ALIASES = new Map([
  ["azureopenai", "azure"],
  ["azureopenairesponses", "azure"],
  ["gemini", "google"],
  ["googlevertex", "google"],
  ["togetherai", "together"],
  ["moonshot", "moonshotai"],
  ["dashscope", "alibaba"],
  ["qwen", "alibaba"],
]);

/** A model's settings: `defaults`, then its provider's dialect, then its own `compat`. */
export function resolveCompat<TCompat extends OpenAICompat>(
  model: Model,
  defaults: TCompat,
  dialects: Readonly<Record<string, Dialect<TCompat>>>,
): TCompat {
  const name = `${model.provider}`.toLowerCase().replace(/[^a-z0-9]/g, "");
  const key = ALIASES.get(name) ?? name;
  const dialect = Object.hasOwn(dialects, key) ? dialects[key] : undefined;
  const ofModel = dialect?.models?.find(([pattern]) => pattern.test(model.id))?.[1];
  const own = Object.entries(model.compat ?? {}).filter(([, value]) => value !== undefined);
  return { ...defaults, ...dialect, ...ofModel, ...Object.fromEntries(own) };
}
