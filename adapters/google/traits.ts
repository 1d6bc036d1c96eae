import type { Model } from "../../lib/model.js";

/** Settings of `model.compat` for `google-generative-ai`. Each defaults to what the model's id and URL imply. */
export interface GoogleCompat {
  /** Whether the model takes a `thinkingLevel` (Gemini 3 and later) or a `thinkingBudget`. */
  readonly thinkingConfig?: "level" | "budget";
  /** Whether calls and their results carry ids. */
  readonly requiresToolCallId?: boolean;
}

/** The version in a Gemini model's id, or 0 for another family. Names such as `gemini-pro-latest` count as 3. */
export function geminiVersion({ id }: Model): number {
  const match = /gemini-(?:live-)?(\d+(?:\.\d+)?)?/i.exec(id);
  return match ? Number(match[1] ?? 3) : 0;
}

/** Whether the model is served by Vertex AI, directly or through a proxy. */
export function isVertex({ provider, baseUrl }: Model): boolean {
  return /vertex/.test(provider) || /aiplatform\.|\/projects\/[^/]+\/locations\//.test(baseUrl);
}
