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

/** How a Responses server differs from others. Put any of these in `model.compat`. */
export interface OpenAIResponsesCompat extends OpenAICompat {
  /** `maxTokens` is sent. */
  readonly supportsMaxOutputTokens?: boolean;
  /** A lower `maxTokens` is raised to this. */
  readonly minOutputTokens?: number;
  /** Encrypted reasoning is asked for, so that it can be sent back. */
  readonly supportsEncryptedReasoning?: boolean;
  /** The summary to ask for with a `reasoning` level. OpenAI gives one only to a verified organisation. */
  readonly reasoningSummary?: "auto" | "concise" | "detailed" | "none";
  /** The field that carries `responseFormat`. llama.cpp ignores `text`, and reads that of Chat Completions. */
  readonly responseFormatField?: "text" | "response_format";
  /** The server says when it cuts an answer short. Otherwise reaching a token limit exactly is taken for that. */
  readonly reportsTruncation?: boolean;
  /** A `custom_tool_call` is one that the server ran itself. */
  readonly runsCustomTools?: boolean;
}

/** The form that the most servers accept. */
const DEFAULTS: OpenAIResponsesCompat = {
  supportsStore: true,
  supportsMaxOutputTokens: true,
  minOutputTokens: 16,
  supportsReasoningEffort: true,
  reasoningEffortMap: COMMON_EFFORTS,
  reasoningSummary: "auto",
  supportsEncryptedReasoning: true,
  supportsJsonSchema: true,
  supportsNamedToolChoice: true,
};

/** Servers of open models, whose reasoning comes as plain text. */
const OPEN_MODELS = { minOutputTokens: 1, supportsEncryptedReasoning: false, reasoningSummary: "none" } as const;

const DIALECTS: Readonly<Record<string, Dialect<OpenAIResponsesCompat>>> = {
  openai: { ...OPENAI, reportsTruncation: true },
  azure: { ...AZURE, reportsTruncation: true },
  openrouter: { ...OPENROUTER, reportsTruncation: true },
  xai: { ...XAI, reportsTruncation: true, runsCustomTools: true },
  deepseek: { ...OPEN_MODELS, reasoningEffortMap: { off: "none", minimal: null, xhigh: null } },
  groq: { ...OPEN_MODELS, supportsStore: false },
  ollama: { ...OPEN_MODELS, reasoningEffortMap: EFFORTS_WITH_NONE },
  vllm: OPEN_MODELS,
  lmstudio: { ...OPEN_MODELS, supportsNamedToolChoice: false },
  llamacpp: { ...OPEN_MODELS, supportsNamedToolChoice: false, responseFormatField: "response_format" },
};

/** The settings for a model on the Responses API. */
export function compatOf(model: Model): OpenAIResponsesCompat {
  return resolveCompat(model, DEFAULTS, DIALECTS);
}
