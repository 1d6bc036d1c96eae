import type { AgentMessage } from "../../lib/agentEvents.js";
import type { SessionEntry } from "../../lib/sessionEntries.js";
import type { BashExecutionMessage, SessionMessage } from "../../lib/sessionMessages.js";
import { summaryMessage } from "../compaction/applyCompaction.js";

/** False for a shell command that the user keeps from the model. */
export function isInContext(entry: SessionEntry): boolean {
  return entry.type !== "message" || entry.message.role !== "bashExecution" || !entry.message.excludeFromContext;
}

/** A session's own kinds of message become user messages. Any other is left for the loop. */
export function toAgentMessage(message: SessionMessage): AgentMessage {
  switch (message.role) {
    case "compactionSummary":
      return summaryMessage(message.summary);
    case "branchSummary":
      return {
        role: "user",
        content: `The conversation tried another path and came back. In short:\n\n${message.summary}`,
      };
    case "bashExecution":
      return { role: "user", content: describeCommand(message) };
    case "custom":
      // An application may use this role for messages of another shape.
      return message.customType === undefined ? (message as never) : { role: "user", content: message.content };
    default:
      return message;
  }
}

function describeCommand({
  command,
  output,
  exitCode,
  cancelled,
  truncated,
  errorMessage,
}: BashExecutionMessage): string {
  const ending =
    errorMessage ?? (cancelled ? "cancelled" : exitCode === undefined ? "killed" : `exit code ${exitCode}`);
  return `I ran a shell command (${ending}):\n$ ${command}\n${truncated ? "[earlier output dropped]\n" : ""}${output}`;
}
