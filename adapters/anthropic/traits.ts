import type { Model } from "../../lib/model.js";

/** `model.compat` for the Messages API. What is not given follows from the model's id and provider. */
export interface AnthropicCompat {
  /** Ask for adaptive thinking with an effort, rather than a budget. On from Claude 4.6. */
  readonly forceAdaptiveThinking?: boolean;
  /** Off from Claude 4.7. */
  readonly supportsTemperature?: boolean;
  /** Ask for tool arguments as they are written, rather than a field at a time. On for the provider `anthropic`. */
  readonly supportsEagerToolInputStreaming?: boolean;
  /** Off sends `cacheRetention: "long"` as `short`. */
  readonly supportsLongCacheRetention?: boolean;
  /** Send thinking back although it has no signature, for servers that never sign it and need it. */
  readonly allowEmptySignature?: boolean;
}

/** What a model takes. */
export interface ClaudeTraits extends Required<AnthropicCompat> {
  /** The most tokens in one response, if that is known. */
  readonly maxTokens: number | undefined;
  /** The levels that it lacks or calls by another word. */
  readonly levels: Model["thinkingLevelMap"];
  /** Whether it refuses thinking whose conversation has changed since, as by compaction or a new tool. */
  readonly bindsThinking: boolean;
}

// Both orders (claude-3-7-sonnet, claude-sonnet-4-5), inside a gateway's longer id too. A date is not a minor version.
const CLAUDE_ID = /claude-(?:(opus|sonnet|haiku|fable|mythos)-)?(\d)(?:[-.](\d)(?!\d))?/;

/** Reads a model's traits from its generation, so that later models are treated as the latest known ones are. */
export function traitsOf(model: Pick<Model, "id" | "provider" | "compat" | "maxTokens">): ClaudeTraits {
  const [, family, major = 0, minor = 0] = CLAUDE_ID.exec(model.id) ?? [];
  const version = Number(`${major}.${minor}`);
  const compat: AnthropicCompat = model.compat ?? {};
  const alwaysThinks = family === "fable" || family === "mythos" || (version >= 5.5 && family !== "haiku");
  const isAdaptive = compat.forceAdaptiveThinking ?? version >= 4.6;
  return {
    forceAdaptiveThinking: isAdaptive,
    supportsTemperature: compat.supportsTemperature ?? version < 4.7,
    supportsEagerToolInputStreaming: compat.supportsEagerToolInputStreaming ?? model.provider === "anthropic",
    supportsLongCacheRetention: compat.supportsLongCacheRetention ?? true,
    allowEmptySignature: compat.allowEmptySignature ?? false,
    maxTokens: model.maxTokens ?? outputLimit(family, version),
    levels: isAdaptive
      ? { off: alwaysThinks ? null : "off", minimal: "low", xhigh: version >= 4.7 ? "xhigh" : "high" }
      : undefined,
    bindsThinking: version >= 5.1,
  };
}

function outputLimit(family: string | undefined, version: number): number | undefined {
  if (version >= 4.6) return 128_000;
  if (family === "opus" && version < 4.5) return 32_000;
  if (version >= 3.7) return 64_000;
  if (version >= 3.5) return 8192;
  return version > 0 ? 4096 : undefined;
}
