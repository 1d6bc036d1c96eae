import { noop, Subject, type Observable, type Subscription } from "rxjs";
import { whenAborted } from "../../lib/abort.js";
import type { AgentMessage } from "../../lib/agentEvents.js";
import { copyData } from "../../lib/copyData.js";
import { describeError, FailureError } from "../../lib/failure.js";
import type { AssistantMessage } from "../../lib/messages.js";
import type { Model, ThinkingLevel } from "../../lib/model.js";
import { now } from "../../lib/now.js";
import { messagesOf } from "../../lib/sessionBranch.js";
import type { SessionEntry, SessionEntryBody, SessionHeader } from "../../lib/sessionEntries.js";
import type { AgentSessionEvent, CompactionEndEvent, QueuedText } from "../../lib/sessionEvents.js";
import type { BashResult, SessionMessage } from "../../lib/sessionMessages.js";
import { EMPTY_STATE, type SessionState } from "../../lib/sessionState.js";
import { callSafely } from "./callSafely.js";
import { checkModel } from "./checkOptions.js";
import { Conversation } from "./Conversation.js";
import { conversationOf, lastTextOf, nameOf, statsOf, thinkingLevelOf, totalUsageOf } from "./describeEntries.js";
import { EventHub } from "./EventHub.js";
import { Journal } from "./Journal.js";
import type { Listener } from "./ListenerCalls.js";
import { memoryStore } from "./memoryStore.js";
import type { SessionOptions } from "./options.js";
import { toPromptMessage, type Prompt } from "./PromptQueue.js";
import { runShell, type ShellExecutor } from "./runShell.js";
import type { BashOptions, PromptOptions, Session, SessionSettings, SessionStats } from "./Session.js";
import type { Controls } from "./SessionRuns.js";

const CLOSED = "The session is closed.";
const NO_SHELL = "This session has no shell. Pass one to createSession, such as nodeShell() from rx-assistant/node.";

/** The face of a session. `Session` says what each member does. */
export class SessionShell implements Session {
  readonly events$: Observable<AgentSessionEvent>;
  readonly state$: Observable<SessionState>;
  readonly header: SessionHeader;
  readonly path: string | undefined;
  closed = false;

  private readonly controls: Controls;
  private readonly journal: Journal;
  private readonly hub: EventHub;
  private readonly conversation: Conversation;
  private readonly shell: ShellExecutor | undefined;
  private readonly cancelBash$ = new Subject<void>();
  private readonly closeOnAbort: Subscription | undefined;
  private closing: Promise<void> | undefined;

  constructor(options: SessionOptions) {
    const { store = memoryStore(), extensions = [], onError = console.error, shell, signal, ...forRuns } = options;
    const { systemPrompt, tools, retry, compaction, thinkingLevel, steeringMode, followUpMode, ...config } = forRuns;
    const report = (error: unknown): void => void callSafely(() => onError(error), console.error);
    this.journal = new Journal(store, (error) => {
      report(error);
      this.hub.amendState({ errorMessage: describeError(error) });
    });
    const { tree } = this.journal;
    this.controls = {
      model: config.model,
      thinkingLevel: thinkingLevel ?? config.reasoning ?? thinkingLevelOf(tree.entries),
      settings: {
        steeringMode: steeringMode ?? "one-at-a-time",
        followUpMode: followUpMode ?? "one-at-a-time",
        autoRetry: retry !== false,
        autoCompaction: compaction !== false,
      },
    };
    const extend = extensions.map((extension) => (event: AgentSessionEvent) => extension(event, this));
    this.hub = new EventHub(this.storedState(), extend, report);
    const setup = {
      context: { systemPrompt, tools },
      config: { sessionId: store.header.id, ...config },
      retry: retry || undefined,
      compaction: compaction || undefined,
    };
    this.conversation = new Conversation(setup, this.controls, this.journal, this.hub);
    this.events$ = this.hub.events$;
    this.state$ = this.hub.state$;
    this.header = store.header;
    this.path = store.path;
    this.shell = shell;
    this.closeOnAbort = whenAborted(signal).subscribe(() => this.close().catch(report));
  }

  get state(): SessionState {
    return this.hub.state;
  }

  get messages(): SessionMessage[] {
    return messagesOf(this.journal.tree.context());
  }

  get entries(): SessionEntry[] {
    return [...this.journal.tree.entries];
  }

  get model(): Model {
    return this.controls.model;
  }

  get settings(): SessionSettings {
    return this.controls.settings;
  }

  prompt(input: string | AgentMessage, options?: PromptOptions): Promise<AssistantMessage> {
    this.hub.calls.excuseCaller();
    return new Promise((resolve) => this.submit(input, options, resolve));
  }

  steer(input: string | AgentMessage, options?: PromptOptions): boolean {
    return this.submit(input, { ...options, streamingBehavior: "steer" }, noop);
  }

  followUp(input: string | AgentMessage, options?: PromptOptions): boolean {
    return this.submit(input, { ...options, streamingBehavior: "followUp" }, noop);
  }

  clearQueue(): QueuedText {
    return this.conversation.clearQueue();
  }

  abort(): Promise<void> {
    const ended = new Promise<void>((resolve) => this.conversation.jobs.afterJob(resolve));
    this.conversation.abort();
    return ended;
  }

  abortRetry(): void {
    if (this.state.status === "retrying") this.conversation.jobs.abort();
  }

  approve(toolCallId: string): boolean {
    return this.conversation.approvals.answer(toolCallId, true);
  }

  deny(toolCallId: string, reason?: string): boolean {
    return this.conversation.approvals.answer(toolCallId, { approved: false, reason });
  }

  compact(instructions?: string): Promise<CompactionEndEvent> {
    this.hub.calls.excuseCaller();
    return new Promise((resolve) => {
      if (!this.closed) return this.conversation.compact({ instructions, resolve });
      resolve({ type: "compaction_end", reason: "manual", aborted: false, willRetry: false, errorMessage: CLOSED });
    });
  }

  async bash(command: string, { id, excludeFromContext }: BashOptions = {}): Promise<BashResult> {
    const { shell, conversation } = this;
    this.hub.calls.excuseCaller();
    if (this.closed || !shell) {
      return { output: "", cancelled: false, truncated: false, errorMessage: this.closed ? CLOSED : NO_SHELL };
    }
    return new Promise((resolve) =>
      runShell(() => shell(command, conversation.whenReady), this.cancelBash$).subscribe((value) => {
        if (typeof value === "string") return this.hub.emit({ type: "bash_execution_update", id, delta: value });
        const message = { role: "bashExecution", command, ...value, excludeFromContext, timestamp: now() } as const;
        // In the middle of a run, it could come between a call and its result.
        conversation.jobs.afterJob(() => this.announce({ type: "message", message }));
        resolve(value);
      }),
    );
  }

  abortBash(): void {
    this.cancelBash$.next();
  }

  setModel(model: Model): void {
    this.assertOpen();
    checkModel("setModel", model);
    this.controls.model = model;
    this.announce({ type: "model_change", provider: model.provider, modelId: model.id });
  }

  setThinkingLevel(level: ThinkingLevel): void {
    this.assertOpen();
    if (level === this.controls.thinkingLevel) return;
    this.controls.thinkingLevel = level;
    this.journal.add({ type: "thinking_level_change", thinkingLevel: level });
    this.hub.emit({ type: "thinking_level_changed", level });
  }

  setName(name: string | undefined): void {
    this.assertOpen();
    const trimmed = name?.trim() || undefined;
    this.journal.add({ type: "session_info", name: trimmed });
    this.hub.emit({ type: "session_info_changed", name: trimmed });
  }

  configure(settings: Partial<SessionSettings>): void {
    this.controls.settings = { ...this.settings, ...(copyData(settings) as Partial<SessionSettings>) };
  }

  appendEntry(customType: string, data?: unknown): SessionEntry {
    this.assertOpen();
    return this.announce({ type: "custom", customType, data: copyData(data) });
  }

  branch(entryId: string | null): void {
    this.assertOpen();
    const { tree } = this.journal;
    if (!this.conversation.isIdle) throw new Error("A session can branch only while it is idle. Abort it first.");
    if (entryId !== null && tree.indexOf(entryId) < 0) throw new Error(`The session has no entry "${entryId}".`);
    // A session resumes from its last entry, so the move needs one of its own.
    const entry = this.journal.add({ type: "custom", customType: "rx-assistant.branch" }, { parentId: entryId });
    this.hub.amendState(conversationOf(tree.branch()));
    this.hub.emit({ type: "entry_appended", entry });
  }

  stats(): SessionStats {
    return statsOf(this.journal.tree.entries);
  }

  lastAssistantText(): string | undefined {
    return lastTextOf(this.state.messages);
  }

  listen(listener: Listener): () => void {
    return this.hub.listen(listener);
  }

  close(): Promise<void> {
    if (this.closing) return this.closing;
    let finish!: (closed: Promise<void>) => void;
    this.closing = new Promise((resolve) => (finish = resolve));
    this.closed = true;
    this.closeOnAbort?.unsubscribe();
    this.clearQueue();
    this.abortBash();
    this.conversation.abort();
    this.hub.betweenEvents(() =>
      this.conversation.jobs.afterJob(() => {
        finish(this.journal.writer.close());
        this.hub.complete();
      }),
    );
    return this.closing;
  }

  private submit(
    input: string | AgentMessage,
    options: PromptOptions | undefined,
    resolve: Prompt["resolve"],
  ): boolean {
    let message: AgentMessage;
    try {
      this.assertOpen();
      message = toPromptMessage(input, options?.images);
    } catch (error) {
      resolve(this.conversation.failedResponse(error));
      return false;
    }
    const queue = options?.streamingBehavior && (options.streamingBehavior === "steer" ? "steering" : "followUp");
    this.conversation.submit({ message, resolve }, queue);
    return true;
  }

  private storedState(): SessionState {
    const { tree } = this.journal;
    const { model, thinkingLevel } = this.controls;
    return {
      ...EMPTY_STATE,
      ...conversationOf(tree.branch()),
      usage: totalUsageOf(tree.entries),
      name: nameOf(tree.entries),
      model: { provider: model.provider, id: model.id },
      thinkingLevel,
    };
  }

  private announce(body: SessionEntryBody): SessionEntry {
    const entry = this.journal.add(body);
    this.hub.emit({ type: "entry_appended", entry });
    return entry;
  }

  private assertOpen(): void {
    if (this.closed) throw new FailureError("invalid_request", CLOSED);
  }
}
