import { hasFailed } from "./messages.js";
import type { SessionEntry } from "./sessionEntries.js";
import type { SessionMessage } from "./sessionMessages.js";

/** A message, and the id of the entry that it comes from. */
export interface StoredMessage {
  readonly id: string;
  readonly message: SessionMessage;
}

/** The messages of a branch's entries, in their order, with `context_edit` entries applied. */
export function messagesOf(branch: readonly SessionEntry[]): StoredMessage[] {
  const edits = new Map(
    branch.filter((entry) => entry.type === "context_edit").map((e) => [e.targetId, e.replacement]),
  );
  const messages: StoredMessage[] = [];
  for (const entry of branch) {
    const message = messageOf(entry);
    const edit = edits.get(entry.id);
    if (!message || edit === null) continue;
    messages.push({ id: entry.id, message: edit ? withContent(message, edit.content) : message });
  }
  return messages;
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
