import type { AgentMessage } from "./agentEvents.js";
import type { UserMessage } from "./messages.js";

/** Stands for the messages that a compaction replaced. */
export interface CompactionSummaryMessage {
  readonly role: "compactionSummary";
  readonly summary: string;
  readonly tokensBefore: number;
  readonly timestamp?: number;
}

/** What happened on a branch that the conversation left. Pi writes these. */
export interface BranchSummaryMessage {
  readonly role: "branchSummary";
  readonly summary: string;
  readonly fromId: string | null;
  readonly timestamp?: number;
}

/** How a shell command ended. */
export interface BashResult {
  /** The end of what it printed, on both of its streams. */
  readonly output: string;
  /** Absent if it was killed or never started. */
  readonly exitCode?: number;
  readonly cancelled: boolean;
  /** The start of the output was dropped. */
  readonly truncated: boolean;
  /** Why it could not be run. */
  readonly errorMessage?: string;
}

/** A shell command that the user ran. */
export interface BashExecutionMessage extends BashResult {
  readonly role: "bashExecution";
  readonly command: string;
  /** The model is not told of it. */
  readonly excludeFromContext?: boolean;
  readonly timestamp?: number;
}

/** Context that an extension added. Pi writes these. */
export interface CustomMessage {
  readonly role: "custom";
  readonly customType: string;
  readonly content: UserMessage["content"];
  /** Whether the user should see it. */
  readonly display: boolean;
  readonly details?: unknown;
  readonly timestamp?: number;
}

/** A message in a session: an agent's, or one of the four kinds that reach the model as user messages. */
export type SessionMessage =
  AgentMessage | CompactionSummaryMessage | BranchSummaryMessage | BashExecutionMessage | CustomMessage;
