import type { Model, ThinkingLevel } from "../../lib/model.js";
import { resolveThinking, THINKING_BUDGETS } from "../provider/thinking.js";
import { geminiVersion, type GoogleCompat } from "./traits.js";

// https://ai.google.dev/gemini-api/docs/thinking
const PRO_BUDGETS = { min: 128, max: 32768 };
const FLASH_BUDGETS = { min: 0, max: 24576 };

/** The `thinkingConfig` for a level. A model that cannot stop thinking is asked to think as little as it can. */
export function thinkingConfig(model: Model, wanted: ThinkingLevel | undefined): object | undefined {
  const version = geminiVersion(model);
  const isGemma4 = /gemma-?4/i.test(model.id);
  const cannotThink = version > 0 ? version < 2.5 : /gemma/i.test(model.id) && !isGemma4;
  if (!wanted || (cannotThink && !model.reasoning)) return undefined;
  const format = (model.compat as GoogleCompat | undefined)?.thinkingConfig;
  const takesLevel = format ? format === "level" : version >= 3 || isGemma4;
  const thinking = resolveThinking(model, wanted, takesLevel ? missingLevels(model.id, version) : undefined);
  if (!thinking) return undefined;
  const includeThoughts = wanted !== "off" || undefined;
  if (takesLevel) return { includeThoughts, thinkingLevel: thinking.word.toUpperCase() };
  const { min, max } = /\bpro\b/.test(model.id) ? PRO_BUDGETS : FLASH_BUDGETS;
  return { includeThoughts, thinkingBudget: Math.min(max, Math.max(min, THINKING_BUDGETS[thinking.level])) };
}

function missingLevels(id: string, version: number): Model["thinkingLevelMap"] {
  const missing = { off: null, xhigh: null, max: null };
  if (version === 0) return { ...missing, low: null, medium: null };
  if (/gemini-3-pro/.test(id)) return { ...missing, minimal: null, medium: null };
  const hasMinimal = /flash-lite/.test(id) || (/flash(?!-latest)/.test(id) && version < 3.7);
  return hasMinimal ? missing : { ...missing, minimal: null };
}
