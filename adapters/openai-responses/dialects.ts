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
  /** `false` forces a named tool by offering it alone, with `tool_choice: "required"`. */
  readonly supportsNamedToolChoice?: boolean;
  /** The server says when it cuts an answer short. Otherwise reaching a token limit exactly is taken for that. */
  readonly reportsTruncation?: boolean;
  /** A `custom_tool_call` is one that the server ran itself. */
  readonly runsCustomTools?: boolean;
}

/** The form that the most servers accept. */
const DEFAULTS: OpenAIResponsesCompat = {
  supportsStore: true,
  supportsMaxOutputTokens: true,
  supportsReasoningEffort: true,
  reasoningEffortMap: COMMON_EFFORTS,
  reasoningSummary: "auto",
  supportsEncryptedReasoning: true,
  supportsJsonSchema: true,
  supportsNamedToolChoice: true,
};

const HOSTED_GPT = { minOutputTokens: 16, reportsTruncation: true } as const;
const RAW_REASONING = { supportsEncryptedReasoning: false, reasoningSummary: "none" } as const;

const DIALECTS: Readonly<Record<string, Dialect<OpenAIResponsesCompat>>> = {
  openai: { ...OPENAI, ...HOSTED_GPT },
  azure: { ...AZURE, ...HOSTED_GPT },
  openrouter: { ...OPENROUTER, ...HOSTED_GPT },
  xai: { ...XAI, reportsTruncation: true, runsCustomTools: true },
  deepseek: { ...RAW_REASONING, reasoningEffortMap: { off: "none", minimal: null, xhigh: null } },
  groq: { ...RAW_REASONING, supportsStore: false },
  ollama: { ...RAW_REASONING, reasoningEffortMap: EFFORTS_WITH_NONE },
  vllm: RAW_REASONING,
  lmstudio: { ...RAW_REASONING, supportsNamedToolChoice: false },
  llamacpp: { ...RAW_REASONING, supportsNamedToolChoice: false, supportsJsonSchema: false },
};

/** The settings for a model on the Responses API. */
export function compatOf(model: Model): OpenAIResponsesCompat {
  return resolveCompat(model, DEFAULTS, DIALECTS);
}
