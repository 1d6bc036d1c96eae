import type { Model } from "../../lib/model.js";
import type { Context, SystemMessage } from "../../lib/request.js";
import { NO_USAGE } from "../../lib/usage.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";

/** The least that current models can write, for a model that does not say. */
const DEFAULT_MAX_TOKENS = 8192;

/** A model with every field that Pi reads without checking. */
export function toPiModel(model: Model): Model {
  const { total, ...free } = NO_USAGE.cost;
  return {
    ...model,
    name: model.name ?? model.id,
    reasoning: model.reasoning ?? true,
    input: model.input ?? ["text", "image"],
    cost: model.cost ?? free,
    // To Pi, a window of 0 is one of unknown size.
    contextWindow: model.contextWindow ?? 0,
    maxTokens: model.maxTokens ?? DEFAULT_MAX_TOKENS,
  };
}

/**
 * A context that each of Pi's entry points reads in full. The general ones read `systemPrompt` and `tools`; those of
 * one API in Pi 1.x read only `messages`, and would silently lose both unless they came there, as a system message.
 */
export function toPiContext({ systemPrompt, messages, tools }: ProviderCall): Context {
  const preamble: SystemMessage = {
    role: "system",
    content: [{ type: "text", text: systemPrompt }],
    toolsAdded: tools,
    timestamp: 0,
  };
  let needsPreamble = systemPrompt !== "" || tools.length > 0;
  return {
    get systemPrompt() {
      needsPreamble = false;
      return systemPrompt || undefined;
    },
    tools: tools.length > 0 ? tools : undefined,
    get messages() {
      return needsPreamble ? [preamble, ...messages] : messages;
    },
  };
}
