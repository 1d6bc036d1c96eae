import type { AgentMessage } from "../../lib/agentEvents.js";
import type { UserMessage } from "../../lib/messages.js";
import type { CompactionResult } from "../../lib/sessionEvents.js";
import { NO_USAGE } from "../../lib/usage.js";

const PREAMBLE = "The earlier part of this conversation was replaced by this summary, to save space:\n\n";

/** The history after a compaction: its summary as a user message, then the messages that it kept. */
export function applyCompaction(
  messages: readonly AgentMessage[],
  { summary, summarizedMessages }: Pick<CompactionResult, "summary" | "summarizedMessages">,
): AgentMessage[] {
  // Pi 1.x keeps the prompt and the tools in such messages.
  const system = messages.slice(0, summarizedMessages).filter(({ role }) => (role as string) === "system");
  return [...system, summaryMessage(summary), ...messages.slice(summarizedMessages).map(withoutUsage)];
}

/** How a model is given a summary. */
export function summaryMessage(summary: string): UserMessage {
  return { role: "user", content: PREAMBLE + summary };
}

/** Whether `summaryMessage` made this message. */
export function isSummaryMessage(message: AgentMessage): boolean {
  return message.role === "user" && typeof message.content === "string" && message.content.startsWith(PREAMBLE);
}

/** A kept response's usage measured the history before the compaction, and would trigger another. */
export function withoutUsage(message: AgentMessage): AgentMessage {
  return message.role === "assistant" ? { ...message, usage: NO_USAGE } : message;
}
