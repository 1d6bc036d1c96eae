import { hasFailed, textOf, toolCallsOf, type Usage } from "../../lib/messages.js";
import type { ThinkingLevel } from "../../lib/model.js";
import { contextTokensOf, messagesOf } from "../../lib/sessionBranch.js";
import type { SessionEntry } from "../../lib/sessionEntries.js";
import type { SessionMessage } from "../../lib/sessionMessages.js";
import type { SessionState } from "../../lib/sessionState.js";
import { sumUsage, usageOf } from "../../lib/sessionUsage.js";
import type { SessionStats } from "./Session.js";

/** The part of the state that is the conversation on a branch. */
export function conversationOf(branch: readonly SessionEntry[]): Pick<SessionState, "messages" | "contextTokens"> {
  const messages = messagesOf(branch);
  return { messages, contextTokens: contextTokensOf(messages) };
}

/** The name that was set last, on any branch. */
export function nameOf(entries: readonly SessionEntry[]): string | undefined {
  return entries.findLast((entry) => entry.type === "session_info")?.name || undefined;
}

/** The thinking level that was set last. */
export function thinkingLevelOf(entries: readonly SessionEntry[]): ThinkingLevel | undefined {
  return entries.findLast((entry) => entry.type === "thinking_level_change")?.thinkingLevel;
}

/** What the entries cost in all. */
export function totalUsageOf(entries: readonly SessionEntry[]): Usage {
  return sumUsage(entries.map((entry) => usageOf(entry.type === "message" ? entry.message : entry)));
}

/** Counts the messages and totals the usage. */
export function statsOf(entries: readonly SessionEntry[]): SessionStats {
  const messages = entries.filter((entry) => entry.type === "message").map(({ message }) => message);
  const responses = messages.filter((message) => message.role === "assistant");
  return {
    userMessages: messages.filter(({ role }) => role === "user").length,
    assistantMessages: responses.length,
    toolCalls: responses.reduce((sum, response) => sum + toolCallsOf(response).length, 0),
    toolResults: messages.filter(({ role }) => role === "toolResult").length,
    totalMessages: messages.length,
    usage: totalUsageOf(entries),
  };
}

/** The text of the latest response that has any and did not fail. */
export function lastTextOf(messages: readonly SessionMessage[]): string | undefined {
  const last = messages.findLast((message) => message.role === "assistant" && !hasFailed(message) && textOf(message));
  return last?.role === "assistant" ? textOf(last) : undefined;
}
