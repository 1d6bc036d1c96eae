import { hasFailed } from "./messages.js";
import type { SessionEntry } from "./sessionEntries.js";
import type { SessionMessage } from "./sessionMessages.js";

/** Makes something of each message of a branch, in order, with `context_edit` entries applied. */
export function mapMessages<T>(
  branch: readonly SessionEntry[],
  project: (message: SessionMessage, entry: SessionEntry) => T,
): T[] {
  const edits = new Map(
    branch.filter((entry) => entry.type === "context_edit").map((e) => [e.targetId, e.replacement]),
  );
  const results: T[] = [];
  for (const entry of branch) {
    const message = messageOf(entry);
    const edit = edits.size > 0 ? edits.get(entry.id) : undefined;
    if (message && edit !== null) results.push(project(edit ? withContent(message, edit.content) : message, entry));
  }
  return results;
}

/** The messages of a branch. */
export function messagesOf(branch: readonly SessionEntry[]): SessionMessage[] {
  return mapMessages(branch, (message) => message);
}

/** How much of the window a branch used at its last response, or 0 if it was compacted since. */
export function contextTokensOf(messages: readonly SessionMessage[]): number {
  const last = messages.findLast(
    (message) => message.role === "compactionSummary" || (message.role === "assistant" && !hasFailed(message)),
  );
  return (last?.role === "assistant" && last.usage?.totalTokens) || 0;
}

function messageOf(entry: SessionEntry): SessionMessage | undefined {
  // Pi 1.x stores its own prompt and tools as system messages. A session's come from its options.
  if (entry.type === "message") return (entry.message.role as string) === "system" ? undefined : entry.message;
  const timestamp = Date.parse(entry.timestamp);
  switch (entry.type) {
    case "compaction":
      return { role: "compactionSummary", summary: entry.summary, tokensBefore: entry.tokensBefore, timestamp };
    case "branch_summary":
      return { role: "branchSummary", summary: entry.summary, fromId: entry.fromId, timestamp };
    case "custom_message": {
      const { customType, content, display, details } = entry;
      return { role: "custom", customType, content, display, details, timestamp };
    }
    default:
      return undefined;
  }
}

function withContent(message: SessionMessage, content: string | readonly object[]): SessionMessage {
  const needsBlocks = typeof content === "string" && (message.role === "assistant" || message.role === "toolResult");
  return { ...message, content: needsBlocks ? [{ type: "text", text: content }] : content } as SessionMessage;
}
