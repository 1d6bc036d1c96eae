import { defer, Subscription, takeUntil, timer, type Observable, type ObservableInput, type Subscriber } from "rxjs";
import { whenAborted } from "../../lib/abort.js";
import type { AgentEndEvent, AgentEvent, AgentMessage } from "../../lib/agentEvents.js";
import type { RetryPolicy } from "../../lib/backoff.js";
import { abortedError, describeError, failureOf } from "../../lib/failure.js";
import { hasFailed } from "../../lib/messages.js";
import { serialize } from "../../lib/serialize.js";
import type { AgentSessionEvent, ScheduledRetry } from "../../lib/sessionEvents.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";
import { guardCompaction } from "../compaction/guardCompaction.js";
import { RunHistory, type Compactor, type RunEvent } from "../compaction/RunHistory.js";
import { RunProgress } from "./RunProgress.js";
import { scheduleRetry } from "./scheduleRetry.js";

/** Options for `toSessionEvents`. */
export interface SessionEventsOptions {
  /** Goes on from a history, which is `messages` and what the run has added, without the failed response. */
  readonly resume?: (messages: readonly AgentMessage[]) => ObservableInput<RunEvent>;
  /** The history before the run. */
  readonly messages?: readonly AgentMessage[];
  /** By default 3 retries, from 2 s apart, waiting up to 5 minutes. It is read at each failure. */
  readonly retry?: RetryPolicy | false;
  /** Makes room after a context overflow. It is read at each failure. */
  readonly compact?: Compactor;
  /** Ends a wait or a compaction. Give the same signal to the loop. */
  readonly signal?: AbortSignal;
}

/** Sees one run through its retries and its recovery from an overflow, to `agent_settled`. */
export class RunSupervisor {
  private readonly progress = new RunProgress();
  // Steps take turns, so that the stack stays flat however often a synchronous run is resumed.
  private readonly step = serialize<() => void>((step) => step());
  private current = new Subscription();
  private readonly history: RunHistory;
  private attempt = 0;
  private hasCompacted = false;
  /** Set once the run has come to an end of its own, which a later abort does not change. */
  private finalEnd: AgentEndEvent | undefined;
  private isSettled = false;
  private isStopping = false;

  constructor(
    private readonly subscriber: Subscriber<AgentSessionEvent>,
    private readonly options: SessionEventsOptions,
  ) {
    this.history = new RunHistory(options.messages);
    subscriber.add(() => this.current.unsubscribe());
  }

  /** Passes on the events of a first or a resumed run. */
  follow(source: Observable<RunEvent>): void {
    this.switchTo(
      source,
      (event) => this.receive(event),
      () => this.stop(this.finalEnd ? undefined : abortedError()),
    );
  }

  /** Completes, after ending whatever is still open because of `error`. */
  stop(error: unknown): void {
    this.isStopping = true;
    this.current.unsubscribe();
    for (let event; (event = this.progress.nextClosingEvent(error));) this.receive(event);
    this.settle(this.finalEnd ? undefined : error);
    this.subscriber.complete();
  }

  private switchTo<T>(source: Observable<T>, next: (value: T) => void, complete: () => void): void {
    this.current.unsubscribe();
    const lifetime = (this.current = new Subscription());
    if (this.subscriber.closed) return;
    this.step(() => subscribeWithin(lifetime, source, { next, complete, error: (error: unknown) => this.stop(error) }));
  }

  private receive(event: RunEvent): void {
    if (event.type === "message_update") {
      this.progress.streaming = event.message;
      return this.subscriber.next(event);
    }
    this.progress.observe(event as AgentEvent);
    if (event.type === "agent_end") return this.runEnded(event);
    if (event.type === "agent_start") [this.isSettled, this.finalEnd] = [false, undefined];
    this.history.observe(event);
    this.subscriber.next(event);
    if (event.type === "message_end" && event.message.role === "assistant" && !hasFailed(event.message)) {
      this.hasCompacted = false;
      this.endRetries({ success: true });
    }
  }

  private runEnded(event: AgentEndEvent): void {
    const recover = this.planRecovery();
    if (!recover && !this.isStopping) this.finalEnd = event;
    this.subscriber.next({ ...event, willRetry: recover !== undefined });
    if (this.isStopping) return;
    if (!recover) return this.settle();
    if (this.options.signal?.aborted) return this.stop(abortedError());
    this.history.messages = this.history.messages.filter((message) => message !== this.progress.response);
    recover();
  }

  private planRecovery(): (() => void) | undefined {
    const { resume, compact, retry: policy, signal } = this.options;
    const failed = this.progress.response;
    if (!resume || this.isStopping || signal?.aborted || failed?.stopReason !== "error") return undefined;
    if (failed.failure?.kind === "context_overflow") {
      return compact && !this.hasCompacted ? () => this.compactAndResume(compact) : undefined;
    }
    const retry = scheduleRetry(failed, this.attempt + 1, policy);
    return retry && (() => this.waitAndResume(retry));
  }

  private waitAndResume(retry: ScheduledRetry): void {
    this.attempt = retry.attempt;
    this.subscriber.next({ type: "auto_retry_start", ...retry });
    this.switchTo(
      timer(retry.delayMs).pipe(takeUntil(whenAborted(this.options.signal))),
      () => this.resume(),
      () => this.stop(abortedError()),
    );
  }

  private compactAndResume(compact: Compactor): void {
    const before = this.history.messages;
    this.hasCompacted = true;
    this.switchTo(
      guardCompaction(() => compact([...before], "overflow"), "overflow", this.options.signal),
      (event) => this.receive(event),
      () => {
        if (this.options.signal?.aborted) this.stop(abortedError());
        else if (this.history.messages === before) this.stop(undefined);
        else this.resume();
      },
    );
  }

  private resume(): void {
    this.follow(defer(() => this.options.resume!([...this.history.messages])));
  }

  private endRetries(outcome: { success: boolean; finalError?: string }): void {
    const { attempt } = this;
    this.attempt = 0;
    if (attempt > 0) this.subscriber.next({ type: "auto_retry_end", attempt, ...outcome });
  }

  private settle(error?: unknown): void {
    if (this.isSettled) return;
    this.isSettled = true;
    this.hasCompacted = false;
    const { response } = this.progress;
    const aborted =
      this.finalEnd?.reason === "aborted" || response?.stopReason === "aborted" || failureOf(error).kind === "aborted";
    const errorMessage = aborted || error === undefined ? undefined : describeError(error);
    this.endRetries({ success: false, finalError: errorMessage ?? response?.errorMessage });
    this.subscriber.next({ type: "agent_settled", ...(aborted && { aborted }), ...(errorMessage && { errorMessage }) });
  }
}
