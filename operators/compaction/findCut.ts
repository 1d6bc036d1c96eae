import type { AgentMessage } from "../../lib/agentEvents.js";
import { isSummaryMessage } from "./applyCompaction.js";
import { estimateTokens } from "./estimateTokens.js";

/** How much of the end of a history to keep. */
interface KeepLimits {
  /** The most tokens to keep, unless the last message, with its call if it is a result, is larger. */
  readonly keepTokens: number;
  /** Tool results at the very end that are larger than this are summarised too, as no request could hold them. */
  readonly lastResultsTokens: number;
}

/** How many messages to summarise, from the start, or 0 if there are none. No call is parted from its results. */
export function findCut(messages: readonly AgentMessage[], { keepTokens, lastResultsTokens }: KeepLimits): number {
  // A summary alone is not worth summarising again.
  const earliest = messages.findIndex(isSummaryMessage) + 2;
  let cut = 0;
  let tokens = 0;
  let isWithinTurn = false;
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]!;
    tokens += estimateTokens(message);
    if (message.role === "toolResult") isWithinTurn = true;
    if (isWithinTurn && cut === 0 && tokens > lastResultsTokens) return messages.length;
    if (message.role === "assistant") isWithinTurn = false;
    if (index < earliest || (cut > 0 && tokens > keepTokens)) break;
    if (!isWithinTurn && tokens > 0) cut = index;
  }
  return cut;
}
