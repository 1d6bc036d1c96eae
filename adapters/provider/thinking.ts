import { FailureError } from "../../lib/failure.js";
import type { Model, ThinkingLevel } from "../../lib/model.js";

/** Tokens to think with at each level, for models that take a number. */
export const THINKING_BUDGETS: Readonly<Record<ThinkingLevel, number>> = {
  off: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16384,
  xhigh: 24576,
  max: 32768,
};

const LEVELS = Object.keys(THINKING_BUDGETS) as ThinkingLevel[];

/** How hard to ask a model to think. */
export interface Thinking {
  /** The level that was asked for, or the nearest that the model has. */
  readonly level: ThinkingLevel;
  /** The provider's word for it: from `thinkingLevelMap`, or else the level itself. */
  readonly word: string;
}

/**
 * Fits a level to a model. `undefined` means that the request should say nothing about reasoning.
 * `defaults` is the adapter's own `thinkingLevelMap`, which the model's goes over.
 */
export function resolveThinking(
  model: Model,
  wanted: ThinkingLevel | undefined,
  defaults?: Model["thinkingLevelMap"],
): Thinking | undefined {
  if (!wanted || model.reasoning === false) return undefined;
  const rank = LEVELS.indexOf(wanted);
  if (rank < 0) {
    throw new FailureError("invalid_request", `reasoning is "${wanted}", but must be one of ${LEVELS.join(", ")}.`);
  }
  const words = { ...defaults, ...model.thinkingLevelMap };
  // Upwards first, and never down to "off": whoever asks for some thinking should get some.
  const candidates = [...LEVELS.slice(rank), ...LEVELS.slice(1, rank).reverse()];
  const level = candidates.find((candidate) => words[candidate] !== null);
  return level && { level, word: words[level] ?? level };
}
