import type { ThinkingLevel } from "../../lib/model.js";

/** The levels that a user may name, from least to most. */
export const THINKING_LEVELS: readonly ThinkingLevel[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** Whether a word is one of them. */
export function isThinkingLevel(word: string): word is ThinkingLevel {
  return THINKING_LEVELS.includes(word as ThinkingLevel);
}
