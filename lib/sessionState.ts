import type { ToolResult } from "./agentEvents.js";
import type { JsonObject } from "./json.js";
import type { AssistantMessage, Usage } from "./messages.js";
import type { ThinkingLevel } from "./model.js";
import type { QueuedText, ScheduledRetry } from "./sessionEvents.js";
import type { SessionMessage } from "./sessionMessages.js";
import { NO_USAGE } from "./usage.js";

/** A tool call that has started and not ended. */
export interface RunningTool {
  readonly toolCallId: string;
  readonly toolName: string;
  readonly args: JsonObject;
  /** Its latest update. */
  readonly partialResult?: ToolResult;
}

/** What a UI shows. It is plain data and never changes; the parts that an event leaves alone keep their identity. */
export interface SessionState {
  /** `retrying` is the wait before a failed response is asked for again. */
  readonly status: "idle" | "running" | "retrying" | "compacting";
  /** The finished messages. A compaction adds its summary at the end and removes nothing. */
  readonly messages: readonly SessionMessage[];
  /** The response that is streaming, which is not yet in `messages`. */
  readonly streamingMessage?: AssistantMessage;
  readonly runningTools: readonly RunningTool[];
  /** The calls that wait for `approve` or `deny`. */
  readonly pendingApprovals: readonly RunningTool[];
  readonly queue: QueuedText;
  /** The last response failed, and leaves `messages` when its retry starts. */
  readonly willRetry: boolean;
  /** The wait for a retry, of a response or of a summary. */
  readonly retry?: ScheduledRetry;
  /** Tokens and cost in total, failed responses and summaries included. */
  readonly usage: Usage;
  /** How much of the context window was in use at the last response or compaction. */
  readonly contextTokens: number;
  /** What last went wrong. The next run clears it. */
  readonly errorMessage?: string;
  readonly name?: string;
  readonly model?: { readonly provider: string; readonly id: string };
  readonly thinkingLevel?: ThinkingLevel;
}

/** The state before any event. */
export const EMPTY_STATE: SessionState = {
  status: "idle",
  messages: [],
  runningTools: [],
  pendingApprovals: [],
  queue: { steering: [], followUp: [] },
  willRetry: false,
  usage: NO_USAGE,
  contextTokens: 0,
};
