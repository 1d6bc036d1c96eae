import type { AgentEndEvent, AgentEvent } from "./agentEvents.js";
import type { Usage } from "./messages.js";
import type { ThinkingLevel } from "./model.js";
import type { SessionEntry } from "./sessionEntries.js";

/** Why history is being summarised. */
export type CompactionReason = "manual" | "threshold" | "overflow";

/** What a compaction did. */
export interface CompactionResult {
  readonly summary: string;
  /** How many messages, from the start of the history, the summary replaces. */
  readonly summarizedMessages: number;
  /** The first entry that the summary does not replace. Only a session has entries. */
  readonly firstKeptEntryId?: string;
  readonly tokensBefore: number;
  readonly estimatedTokensAfter: number;
  /** What the summary cost. */
  readonly usage: Usage;
  /** The model reached its token limit before the end of the summary. */
  readonly truncated?: boolean;
}

/** How a compaction ended. Without a `result`, the history is as it was. */
export interface CompactionEndEvent {
  readonly type: "compaction_end";
  readonly reason: CompactionReason;
  readonly result?: CompactionResult;
  readonly aborted: boolean;
  /** The request that overflowed is now made again. */
  readonly willRetry: boolean;
  readonly errorMessage?: string;
  /** What was paid for in vain, if there is no `result`. */
  readonly usage?: Usage;
}

/** A retry that is waiting for its time. */
export interface ScheduledRetry {
  /** From 1. */
  readonly attempt: number;
  readonly maxAttempts: number;
  readonly delayMs: number;
  /** When the wait ends, in milliseconds since the epoch. */
  readonly retryAt?: number;
  readonly errorMessage: string;
}

/** The five events of a compaction. */
export type CompactionEvent =
  | { readonly type: "compaction_start"; readonly reason: CompactionReason }
  | (ScheduledRetry & { readonly type: "summarization_retry_scheduled" })
  | {
      readonly type: "summarization_retry_attempt_start";
      readonly source: "compaction";
      readonly reason: CompactionReason;
    }
  | { readonly type: "summarization_retry_finished" }
  | CompactionEndEvent;

/** The last event of a run, after all its retries. */
export interface AgentSettledEvent {
  readonly type: "agent_settled";
  readonly aborted?: boolean;
  /** What stopped the run, when it was not a response: a store that failed, say. */
  readonly errorMessage?: string;
}

/** The text of the messages that wait for their turn. */
export interface QueuedText {
  readonly steering: readonly string[];
  readonly followUp: readonly string[];
}

/** Layer 3: the 23 events of a session. */
export type AgentSessionEvent =
  | Exclude<AgentEvent, AgentEndEvent>
  | (AgentEndEvent & { readonly willRetry: boolean })
  | AgentSettledEvent
  | CompactionEvent
  | (QueuedText & { readonly type: "queue_update" })
  | { readonly type: "entry_appended"; readonly entry: SessionEntry }
  | { readonly type: "session_info_changed"; readonly name: string | undefined }
  | { readonly type: "thinking_level_changed"; readonly level: ThinkingLevel }
  | (ScheduledRetry & { readonly type: "auto_retry_start" })
  | {
      readonly type: "auto_retry_end";
      readonly success: boolean;
      readonly attempt: number;
      readonly finalError?: string;
    }
  | { readonly type: "bash_execution_update"; readonly id?: string; readonly delta: string };
