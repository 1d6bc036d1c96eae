import type { Message } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import { traitsOf as claudeTraitsOf } from "../anthropic/traits.js";
import { planThinking } from "../anthropic/planThinking.js";
import { DROP_STALE_THINKING, mayHaveStaleThinking, THINKING_BINDING_BETA } from "../anthropic/staleThinking.js";
import { resolveThinking } from "../provider/thinking.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import type { Traits } from "./traits.js";

/** How a family of models is asked to reason. */
interface Family {
  readonly pattern: RegExp;
  readonly levels: Model["thinkingLevelMap"];
  readonly fields: (effort: string) => object | undefined;
  readonly refusesTemperature?: boolean;
}

const THREE_LEVELS = { minimal: null, xhigh: null, max: null };
const flatEffort = (effort: string): object => ({ reasoning_effort: effort });
const nestedEffort = (effort: string): object => ({ reasoning: { effort } });

const NOVA: Family = {
  pattern: /nova-2/,
  levels: THREE_LEVELS,
  fields: (effort) =>
    effort === "off" ? undefined : { reasoningConfig: { type: "enabled", maxReasoningEffort: effort } },
};

const FAMILIES: readonly Family[] = [
  NOVA,
  { pattern: /gpt-oss/, levels: { ...THREE_LEVELS, off: null }, fields: flatEffort },
  {
    pattern: /gpt-\d/,
    levels: { off: "none", minimal: null, max: null },
    fields: nestedEffort,
    refusesTemperature: true,
  },
  { pattern: /grok/, levels: { off: null, minimal: null, max: null }, fields: nestedEffort, refusesTemperature: true },
  {
    pattern: /qwen3-32b/,
    levels: { ...THREE_LEVELS, off: "none" },
    fields: (effort) => ({ reasoning_config: effort }),
  },
  {
    pattern: /deepseek.v3.2|glm-(4.7|5(?![.-]\d))/,
    levels: { ...THREE_LEVELS, off: "none", low: null, medium: null },
    fields: flatEffort,
  },
];

/** The token limit and temperature, and the fields that Converse hands to the model unread. */
interface ModelSettings {
  readonly inferenceConfig: { readonly maxTokens?: number; readonly temperature?: number };
  readonly additionalModelRequestFields?: object;
}

/** Converse has no setting for reasoning, so each family is asked in its own words. */
export function modelSettings(call: ProviderCall, history: readonly Message[], traits: Traits): ModelSettings {
  if (traits.isClaude) return claudeSettings(call, history, traits);
  const { model, options } = call;
  const family = FAMILIES.find(({ pattern }) => pattern.test(traits.label));
  const thinking = resolveThinking(model, options.reasoning, family?.levels);
  // A wrong field is refused, so any other model is sent only a word from its own `thinkingLevelMap`.
  const effort = family ? thinking?.word : thinking && model.thinkingLevelMap?.[thinking.level];
  const temperature = family?.refusesTemperature ? undefined : options.temperature;
  return {
    // At high effort, Nova refuses both a limit and a temperature.
    inferenceConfig: family === NOVA && effort === "high" ? {} : { maxTokens: options.maxTokens, temperature },
    additionalModelRequestFields: effort ? (family?.fields ?? flatEffort)(effort) : undefined,
  };
}

function claudeSettings(call: ProviderCall, history: readonly Message[], { label }: Traits): ModelSettings {
  const claude = claudeTraitsOf({ ...call.model, id: label });
  const { maxTokens, temperature, thinking, effort } = planThinking(call, history, claude);
  const inferenceConfig = { maxTokens, temperature };
  // GovCloud refuses `display` and `block_binding`.
  const isGovCloud = /us-gov/.test(call.model.baseUrl + label);
  const mayBeStale = !isGovCloud && mayHaveStaleThinking(history, thinking, claude);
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
