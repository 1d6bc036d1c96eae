import {
  BehaviorSubject,
  concatWith,
  defer,
  distinctUntilChanged,
  filter,
  finalize,
  firstValueFrom,
  identity,
  lastValueFrom,
  map,
  Observable,
  retry,
  tap,
  throwError,
  timer,
  type MonoTypeOperatorFunction,
} from "rxjs";
import { retryDelay, type RetryPolicy } from "../../lib/backoff.js";
import { abortedError, FailureError, failureOf } from "../../lib/failure.js";
import { now } from "../../lib/now.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { shareRun } from "../../lib/shareRun.js";
import { fromWire } from "../wire/fromWire.js";
import type { WireRecord } from "../wire/records.js";
import { newRunId, queryOfCommand, type RunCommand } from "./protocol.js";
import { requestEvents, type ConnectionOptions, type RegistryRequest } from "./requestEvents.js";
import { settleRun } from "./settleRun.js";

/** About as long in all as a registry waits for a reader. */
const DEFAULT_RETRY: RetryPolicy = { maxAttempts: 18, baseDelayMs: 250, maxDelayMs: 10_000 };
/** After this the server may have run and forgotten a start that seemed to fail, so that repeating it would pay twice. */
const REPEAT_START_MS = 4 * 60_000;
/** A connection that lasts this long was a success, even if it brought nothing. */
const STEADY_MS = 5000;
/** Keeps a denial within the length that servers allow a URL. */
const MAX_REASON_LENGTH = 800;

/** Options for `attachRun`. */
export interface AttachRunOptions extends ConnectionOptions {
  /** By default 18 attempts in a row, from 250 ms to 10 s apart. Progress starts the count again. */
  readonly retry?: RetryPolicy;
}

/** Options for `startRun`. */
export interface StartRunOptions extends AttachRunOptions {
  /** For the application's endpoint. `FormData` is sent as it is, and anything else as JSON. */
  readonly body?: unknown;
}

/**
 * A run on a server, as its session events from the first to `agent_settled`. It never errors.
 *
 * Subscribers share one connection, which is made again whenever it breaks. Unsubscribing only disconnects, and a
 * later subscriber reads the same run from its start. To end the run, call `stop`.
 */
export class RemoteRun extends Observable<AgentSessionEvent> {
  /** Whether the connection is broken and being made again: now, and then at each change. It connects nothing. */
  readonly reconnecting$: Observable<boolean> = defer(() => this.isReconnecting$).pipe(distinctUntilChanged());

  private readonly isReconnecting$ = new BehaviorSubject(false);
  private shared: Observable<AgentSessionEvent> | undefined;
  private firstSentAt: number | undefined;
  private readonly isStarting$ = new BehaviorSubject(false);
  private isWithdrawn = false;

  /** `start` is the request that starts the run, until the server is known to have had it. */
  constructor(
    private readonly url: string,
    /** Keep it, in `sessionStorage` say, to attach after a reload. */
    readonly id: string,
    private readonly options: AttachRunOptions,
    private start: RegistryRequest | undefined,
  ) {
    super((subscriber) => (this.shared ??= shareRun(() => this.read())).subscribe(subscriber));
  }

  /** Stops the run on the server; its closing events follow. Resolves with whether it was still going on. */
  async stop(): Promise<boolean> {
    if (this.start && this.firstSentAt === undefined) return (this.isWithdrawn = true);
    // A stop that overtook its start would find nothing to stop.
    if (this.isStarting$.value) await firstValueFrom(this.isStarting$.pipe(filter((isStarting) => !isStarting)));
    return this.send({ type: "stop" }, this.retryWithBackoff());
  }

  /** Lets a waiting tool call run. Resolves with whether the answer reached the run. */
  approve(toolCallId: string): Promise<boolean> {
    return this.send({ type: "approve", toolCallId, approved: true });
  }

  /** Refuses a waiting tool call, and tells the model the first 800 characters of why. */
  deny(toolCallId: string, reason?: string): Promise<boolean> {
    return this.send({ type: "approve", toolCallId, approved: false, reason: reason?.slice(0, MAX_REASON_LENGTH) });
  }

  private read(): Observable<AgentSessionEvent> {
    let hasEnded = false;
    return this.readRecords().pipe(
      fromWire(),
      // After `agent_settled` this changes nothing.
      concatWith(throwError(() => new FailureError("protocol", "The run's events ended early."))),
      settleRun(),
      tap({ complete: () => (hasEnded = true) }),
      finalize(() => {
        this.isStarting$.next(false);
        this.isReconnecting$.next(false);
        if (!hasEnded) this.shared = undefined;
      }),
    );
  }

  private readRecords(): Observable<WireRecord<AgentSessionEvent>> {
    let seen = 0;
    let hasProgressed = false;
    return defer(() => {
      if (this.isWithdrawn) throw abortedError();
      let answeredAt = Infinity;
      hasProgressed = false;
      return requestEvents(this.url, this.nextRequest(seen), this.options).pipe(
        filter(({ event, id = "", data }) => {
          if (event === "run") {
            if (data !== JSON.stringify(this.id)) {
              throw new FailureError(
                "protocol",
                "The server sent another run. Does the URL's query reach the registry?",
              );
            }
            answeredAt = now();
            this.start = undefined;
            this.isStarting$.next(false);
            this.isReconnecting$.next(false);
          }
          // A proxy that drops Last-Event-ID makes the server repeat itself.
          if (event || Number(id) <= seen) return false;
          if (Number(id) !== ++seen) throw new FailureError("protocol", `The run's event ${seen} is missing.`);
          return (hasProgressed = true);
        }),
        tap({
          error: (error: unknown) => {
            hasProgressed ||= now() - answeredAt > STEADY_MS;
            this.isReconnecting$.next(failureOf(error).retryable);
          },
        }),
      );
    }).pipe(
      this.retryWithBackoff(() => hasProgressed),
      map(({ data }) => JSON.parse(data) as WireRecord<AgentSessionEvent>),
    );
  }

  private nextRequest(seen: number): RegistryRequest {
    if (this.start && now() - (this.firstSentAt ??= now()) < REPEAT_START_MS) {
      this.isStarting$.next(true);
      return this.start;
    }
    return { method: "GET", query: { run: this.id }, headers: seen > 0 ? { "last-event-id": `${seen}` } : {} };
  }

  private retryWithBackoff<T>(hasProgressed: () => boolean = () => false): MonoTypeOperatorFunction<T> {
    let attempt = 0;
    return retry({
      delay: (error: unknown) => {
        attempt = hasProgressed() ? 1 : attempt + 1;
        const delay = retryDelay(failureOf(error), attempt, { ...DEFAULT_RETRY, ...this.options.retry });
        return delay === undefined ? throwError(() => error) : timer(delay);
      },
    });
  }

  /** An answer is sent once only: repeated later, it might fall on another call with the same id. */
  private send(command: RunCommand, retries: MonoTypeOperatorFunction<unknown> = identity): Promise<boolean> {
    const reply$ = requestEvents(this.url, { method: "POST", query: queryOfCommand(this.id, command) }, this.options);
    return lastValueFrom(reply$.pipe(retries), { defaultValue: undefined }).then(
      () => true,
      () => false,
    );
  }
}

/**
 * Starts a run on a server that has a run registry, when it is first subscribed to.
 * The run's id is made here, so however often the request is repeated, the server starts it once.
 *
 * @example
 * const run = startRun("/chat", { body: { prompt } });
 * run.pipe(toState()).subscribe(render);
 * stopButton.onclick = () => run.stop();
 */
export function startRun(url: string | URL, { body, ...options }: StartRunOptions = {}): RemoteRun {
  const id = newRunId();
  const content =
    body instanceof FormData
      ? { body }
      : { body: JSON.stringify(body ?? {}), headers: { "content-type": "application/json" } };
  return new RemoteRun(String(url), id, options, { method: "POST", query: { start: id }, ...content });
}

/**
 * Reads a run from its first event, after a reload or in a second tab. It never starts one.
 *
 * @example
 * attachRun("/chat", sessionStorage.runId).pipe(toState()).subscribe(render);
 */
export function attachRun(url: string | URL, runId: string, options: AttachRunOptions = {}): RemoteRun {
  return new RemoteRun(String(url), runId, options, undefined);
}
