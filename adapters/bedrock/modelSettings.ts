import type { Message } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import { traitsOf as claudeTraitsOf } from "../anthropic/compat.js";
import { planThinking } from "../anthropic/planThinking.js";
import { resolveThinking } from "../history/thinking.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import type { Traits } from "./traits.js";

const THREE_LEVELS = { minimal: null, xhigh: null, max: null };

/** The token limit and temperature, and the fields that Converse hands to the model unread. */
export interface ModelSettings {
  readonly inferenceConfig: { readonly maxTokens?: number; readonly temperature?: number };
  readonly additionalModelRequestFields?: object;
}

/** Converse has no setting for reasoning, so each family is asked in its own words. */
export function modelSettings(call: ProviderCall, history: readonly Message[], traits: Traits): ModelSettings {
  if (traits.isClaude) return claudeSettings(call, history, traits);
  const { model, options } = call;
  const inferenceConfig = { maxTokens: options.maxTokens, temperature: options.temperature };
  const effort = (defaults?: Model["thinkingLevelMap"]): string | undefined =>
    resolveThinking(model, options.reasoning, defaults)?.word;
  if (/nova-2/.test(traits.label)) {
    const maxReasoningEffort = effort(THREE_LEVELS);
    if (!maxReasoningEffort || maxReasoningEffort === "off") return { inferenceConfig };
    return {
      // At high effort, Nova refuses both a limit and a temperature.
      inferenceConfig: maxReasoningEffort === "high" ? {} : inferenceConfig,
      additionalModelRequestFields: { reasoningConfig: { type: "enabled", maxReasoningEffort } },
    };
  }
  if (/\bgpt-\d/.test(traits.label)) {
    const word = effort({ off: "none", minimal: null, max: null });
    return { inferenceConfig, additionalModelRequestFields: word ? { reasoning: { effort: word } } : undefined };
  }
  // Any other model is sent only a word that its `thinkingLevelMap` gives, since a wrong field is refused.
  const word = /gpt-oss/.test(traits.label)
    ? effort({ ...THREE_LEVELS, off: null })
    : Object.values(model.thinkingLevelMap ?? {}).find((known) => known === effort());
  return { inferenceConfig, additionalModelRequestFields: word ? { reasoning_effort: word } : undefined };
}

function claudeSettings(call: ProviderCall, history: readonly Message[], { label }: Traits): ModelSettings {
  const claude = claudeTraitsOf({ ...call.model, id: label });
  const { maxTokens, temperature, thinking, effort } = planThinking(call, history, claude);
  const inferenceConfig = { maxTokens, temperature };
  // GovCloud refuses `display` and `block_binding`.
  const isGovCloud = /us-gov/.test(call.model.baseUrl + label);
  const mayBeStale = claude.bindsThinking && !isGovCloud && thinking?.type !== "disabled" && history.some(hasThinking);
  if (!thinking && !mayBeStale) return { inferenceConfig };
  return {
    inferenceConfig,
    additionalModelRequestFields: {
      thinking: { ...(mayBeStale && DROP_STALE_THINKING), ...thinking, ...(isGovCloud && { display: undefined }) },
      output_config: effort && { effort },
      anthropic_beta: mayBeStale ? [THINKING_BINDING_BETA] : undefined,
    },
  };
}

const THINKING_BINDING_BETA = "thinking-binding-controls-2026-08-01";
const DROP_STALE_THINKING = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };

function hasThinking(message: Message): boolean {
  return message.role === "assistant" && message.content.some(({ type }) => type === "thinking");
}
