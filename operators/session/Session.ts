import type { Observable } from "rxjs";
import type { AgentMessage } from "../../lib/agentEvents.js";
import type { AssistantMessage, ImageContent, Usage } from "../../lib/messages.js";
import type { Model, ThinkingLevel } from "../../lib/model.js";
import type { SessionEntry, SessionHeader } from "../../lib/sessionEntries.js";
import type { AgentSessionEvent, CompactionEndEvent, QueuedText } from "../../lib/sessionEvents.js";
import type { BashResult, SessionMessage } from "../../lib/sessionMessages.js";
import type { SessionState } from "../../lib/sessionState.js";

/** How many waiting messages are delivered together. */
export type QueueMode = "all" | "one-at-a-time";

/** What can be switched while a session is open. */
export interface SessionSettings {
  readonly steeringMode: QueueMode;
  readonly followUpMode: QueueMode;
  readonly autoRetry: boolean;
  readonly autoCompaction: boolean;
}

/** Options for one prompt. */
export interface PromptOptions {
  /** Sent after the text. */
  readonly images?: readonly ImageContent[];
  /** Which queue the prompt joins if a run is in progress. `followUp` by default. */
  readonly streamingBehavior?: "steer" | "followUp";
}

/** Options for one shell command. */
export interface BashOptions {
  /** Repeated on its `bash_execution_update` events. */
  readonly id?: string;
  /** Keeps the command in the session but from the model. */
  readonly excludeFromContext?: boolean;
}

/** Counts over all entries, on every branch. */
export interface SessionStats {
  readonly userMessages: number;
  readonly assistantMessages: number;
  readonly toolCalls: number;
  readonly toolResults: number;
  readonly totalMessages: number;
  readonly usage: Usage;
}

/** A conversation that lasts over many runs. Make one with `createSession`. */
export interface Session {
  /** Live and synchronous, with no replay. Unsubscribing stops nothing. It completes when the session is closed. */
  readonly events$: Observable<AgentSessionEvent>;
  /** The state now, and then each change. */
  readonly state$: Observable<SessionState>;
  readonly state: SessionState;
  /** The history that the next request is made from: after a compaction, the summary and the messages that it kept. */
  readonly messages: readonly SessionMessage[];
  /** All entries, on every branch, oldest first. */
  readonly entries: readonly SessionEntry[];
  readonly header: SessionHeader;
  /** The store's file, if it has one. */
  readonly path: string | undefined;
  readonly model: Model;
  readonly settings: SessionSettings;
  readonly closed: boolean;

  /**
   * Starts a run at once, or joins a queue if one is in progress. It denies the calls that wait for approval.
   * Resolves at `agent_settled` with its answer, the last response before any later follow-up. It never rejects.
   */
  prompt(input: string | AgentMessage, options?: PromptOptions): Promise<AssistantMessage>;
  /**
   * Sends a prompt that is delivered before the next request, once the running tools have ended.
   * Returns whether it was accepted: it is not if it is empty or the session is closed.
   */
  steer(input: string | AgentMessage, options?: Pick<PromptOptions, "images">): boolean;
  /** Like `steer`, but it is delivered when the model would otherwise stop, and it leaves approvals waiting. */
  followUp(input: string | AgentMessage, options?: Pick<PromptOptions, "images">): boolean;
  /** Empties both queues and gives back their text. */
  clearQueue(): QueuedText;
  /** Stops the run or compaction, and resolves when it has ended. Queued messages then start a new run. */
  abort(): Promise<void>;
  /** Aborts, but only if the run is waiting to retry. */
  abortRetry(): void;
  /** Lets a waiting tool call run. Returns whether it was waiting. */
  approve(toolCallId: string): boolean;
  /** Refuses a waiting tool call, and tells the model why. Returns whether it was waiting. */
  deny(toolCallId: string, reason?: string): boolean;
  /** Summarises the older messages, after the run in progress if there is one. It never rejects. */
  compact(instructions?: string): Promise<CompactionEndEvent>;
  /** Runs a command through the session's `shell`, and adds it to the history. It never rejects. */
  bash(command: string, options?: BashOptions): Promise<BashResult>;
  /** Stops the shell commands that are running. */
  abortBash(): void;

  /** Takes effect at the next request. The session's key and headers go only to its first provider; `getApiKey` serves several. */
  setModel(model: Model): void;
  /** Takes effect at the next request. */
  setThinkingLevel(level: ThinkingLevel): void;
  /** An empty or missing name clears it. */
  setName(name: string | undefined): void;
  /** Changes the settings that are given. */
  configure(settings: Partial<SessionSettings>): void;
  /** Stores data of the application's own, which the model never sees. */
  appendEntry(customType: string, data?: unknown): SessionEntry;
  /** Goes on from an earlier entry, or from the start with `null`. Nothing is deleted. Throws unless idle. */
  branch(entryId: string | null): void;

  stats(): SessionStats;
  /** The text of the latest response that has any and did not fail. */
  lastAssistantText(): string | undefined;

  /** Adds a listener that is awaited for each event, and holds the run back meanwhile. Returns its remover. */
  listen(listener: (event: AgentSessionEvent) => unknown): () => void;
  /** Aborts all work and releases the store. Rejects if some entries could not be stored. */
  close(): Promise<void>;
}
