import type { AssistantMessage, Message } from "../../lib/messages.js";
import { resolveThinking, THINKING_BUDGETS } from "../provider/thinking.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import type { ClaudeTraits } from "./traits.js";

const MIN_BUDGET = 1024;
/** The API demands a limit. This is the room for an answer from a model whose own limit we do not know. */
const DEFAULT_ANSWER_TOKENS = 8192;

/** The settings of a request that constrain one another. */
export interface ThinkingPlan {
  readonly maxTokens: number;
  readonly temperature?: number;
  readonly effort?: string;
  readonly thinking?:
    | { readonly type: "disabled" }
    | { readonly type: "enabled"; readonly budget_tokens: number }
    | { readonly type: "adaptive"; readonly display: "summarized" };
}

/**
 * Settles thinking, the token limit and temperature for a repaired history.
 *
 * @see https://platform.claude.com/docs/en/build-with-claude/extended-thinking
 */
export function planThinking(call: ProviderCall, history: readonly Message[], traits: ClaudeTraits): ThinkingPlan {
  const { model, options } = call;
  const wanted = resolveThinking(model, options.reasoning, traits.levels);
  const limit = options.maxTokens ?? traits.maxTokens;
  const maxTokens = limit ?? DEFAULT_ANSWER_TOKENS;
  const temperature = traits.supportsTemperature ? options.temperature : undefined;
  if (!wanted) return { maxTokens, temperature };
  if (wanted.level === "off") return { maxTokens, temperature, thinking: { type: "disabled" } };
  // Later models leave the text of their thinking out unless it is asked for.
  if (traits.forceAdaptiveThinking) {
    return { maxTokens, effort: wanted.word, thinking: { type: "adaptive", display: "summarized" } };
  }
  if (forcesTool(call) || resumesUnthinkingTurn(history)) return { maxTokens, temperature };
  return planBudget(THINKING_BUDGETS[wanted.level], limit);
}

/** The limit covers thinking and answer. It is raised only when it has no room for the smallest budget. */
function planBudget(wanted: number, limit: number = wanted + DEFAULT_ANSWER_TOKENS): ThinkingPlan {
  const budget = Math.max(MIN_BUDGET, Math.min(wanted, Math.floor(limit * 0.8)));
  return { maxTokens: limit > budget ? limit : limit + budget, thinking: { type: "enabled", budget_tokens: budget } };
}

function forcesTool({ tools, options: { toolChoice = "auto" } }: ProviderCall): boolean {
  return tools.length > 0 && toolChoice !== "auto" && toolChoice !== "none";
}

/** A turn lasts through its tool calls, and one that did not open with thinking cannot go on with a budget. */
function resumesUnthinkingTurn(history: readonly Message[]): boolean {
  let opening: AssistantMessage | undefined;
  for (let i = history.length - 1; i >= 0; i--) {
    const message = history[i]!;
    if (message.role === "assistant") opening = message;
    // What the user adds after tool results is sent in one turn with them.
    else if (message.role === "user" && history[i - 1]?.role === "assistant") break;
  }
  return opening !== undefined && opening.content[0]?.type !== "thinking";
}
