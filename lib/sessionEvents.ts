import type { AgentEndEvent, AgentEvent } from "./agentEvents.js";
import type { Usage } from "./messages.js";
import type { ThinkingLevel } from "./model.js";
import type { SessionEntry } from "./sessionEntries.js";

/** Why history is being summarised. */
export type CompactionReason = "manual" | "threshold" | "overflow";

/** What a compaction did. */
export interface CompactionResult {
  readonly summary: string;
  readonly firstKeptEntryId: string;
  readonly tokensBefore: number;
  readonly usage?: Usage;
}

interface RetryScheduledOf<TType extends string> {
  readonly type: TType;
  readonly attempt: number;
  readonly maxAttempts: number;
  readonly delayMs: number;
  readonly errorMessage: string;
}

/** Layer 3: the 23 events of a session. */
export type AgentSessionEvent =
  | Exclude<AgentEvent, AgentEndEvent>
  | (AgentEndEvent & { readonly willRetry: boolean })
  | { readonly type: "agent_settled"; readonly aborted?: boolean }
  | { readonly type: "queue_update"; readonly steering: readonly string[]; readonly followUp: readonly string[] }
  | { readonly type: "compaction_start"; readonly reason: CompactionReason }
  | {
      readonly type: "compaction_end";
      readonly reason: CompactionReason;
      readonly result?: CompactionResult;
      readonly aborted: boolean;
      readonly willRetry: boolean;
      readonly errorMessage?: string;
    }
  | { readonly type: "entry_appended"; readonly entry: SessionEntry }
  | { readonly type: "session_info_changed"; readonly name: string | undefined }
  | { readonly type: "thinking_level_changed"; readonly level: ThinkingLevel }
  | RetryScheduledOf<"auto_retry_start">
  | {
      readonly type: "auto_retry_end";
      readonly success: boolean;
      readonly attempt: number;
      readonly finalError?: string;
    }
  | RetryScheduledOf<"summarization_retry_scheduled">
  | {
      readonly type: "summarization_retry_attempt_start";
      readonly source: "compaction";
      readonly reason: CompactionReason;
    }
  | { readonly type: "summarization_retry_finished" }
  | { readonly type: "bash_execution_update"; readonly id?: string; readonly delta: string };
