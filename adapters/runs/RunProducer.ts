import {
  defer,
  EMPTY,
  from,
  isObservable,
  mergeMap,
  NEVER,
  Observable,
  of,
  switchMap,
  takeUntil,
  takeWhile,
  timer,
  type Subscriber,
} from "rxjs";
import { whenAborted } from "../../lib/abort.js";
import type { AgentMessage } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import type { ApprovalAnswer, ApprovalRequest } from "../../lib/tools.js";
import { isPromiseLike } from "../../lib/whenReady.js";
import type { Session } from "../../operators/session/Session.js";
import { throttleRender } from "../../operators/throttleRender.js";
import { CompactEncoder } from "../wire/CompactEncoder.js";
import type { RunCommand } from "./protocol.js";
import { refusal } from "./readRequest.js";
import type { RunLog } from "./RunStore.js";
import { toClientError, toClientEvents, type ErrorReporter } from "./toClientEvents.js";

/** What ties a run to its clients. Spread it into the config of `agentLoop`. */
export interface RunHandle {
  readonly runId: string;
  /** Aborted when the run is stopped or abandoned. */
  readonly signal: AbortSignal;
  /** Waits for a client's `approve` or `deny`. */
  readonly requestApproval: (request: ApprovalRequest) => Observable<ApprovalAnswer>;
}

/** The events of a run, of any layer; or a prompt for a session, which then takes the stops and approvals. */
export type RunSource = Observable<AnyEvent> | { readonly session: Session; readonly prompt: string | AgentMessage };

/** Starts the work of a run. It is called once for each run, however often a request is repeated. */
export type StartRun = (run: RunHandle) => RunSource | PromiseLike<RunSource>;

/** How a run is written to its log. */
export interface ProducerOptions {
  /** The frame of the `throttleRender` that every run goes through. 16 by default. */
  readonly intervalMs?: number;
  /** A run whose log grows past this many characters is stopped. 64 Mi by default. */
  readonly maxRunLength?: number;
  /** Hears of exceptions on the server, which clients are told of only in general words. `console.error` by default. */
  readonly onError?: ErrorReporter;
}

/** Does the work of one run, whoever is reading, and obeys its clients' commands. */
export class RunProducer {
  private readonly controller = new AbortController();
  private readonly approvals = new Map<string, Subscriber<ApprovalAnswer>>();
  private session: Session | undefined;
  private stopReason: string | undefined;

  constructor(
    private readonly runId: string,
    private readonly options: ProducerOptions,
  ) {}

  /** Resolves when the run has settled and its log has ended. */
  async run(start: StartRun, log: RunLog): Promise<void> {
    const { intervalMs, onError, maxRunLength = 64 * 1024 * 1024 } = this.options;
    const encoder = new CompactEncoder();
    let length = 0;
    const write = (event: AgentSessionEvent): void => {
      const isExplained = event.type === "agent_settled" && this.stopReason;
      const frame = JSON.stringify(encoder.encode(isExplained ? { ...event, errorMessage: this.stopReason } : event));
      log.append(frame);
      if ((length += frame.length) > maxRunLength) this.stop(`The run is too large: over ${maxRunLength} characters.`);
    };
    try {
      await this.eventsOf(start).pipe(toClientEvents(onError), throttleRender({ intervalMs })).forEach(write);
    } catch (error) {
      // An event that JSON cannot hold. Readers take a log that ends unsettled for a failure.
      toClientError(error, onError);
      this.stop();
    }
    await log.end();
  }

  obey(command: RunCommand): void {
    if (command.type === "stop") return this.stop();
    const { toolCallId, approved, reason } = command;
    this.approvals.get(toolCallId)?.next({ approved, reason });
    if (approved) this.session?.approve(toolCallId);
    else this.session?.deny(toolCallId, reason);
  }

  /** `reason` is for a stop that no client asked for. */
  stop(reason?: string): void {
    if (this.controller.signal.aborted) return;
    this.stopReason = reason;
    this.controller.abort();
    // Or a queued prompt would start a run that no one is watching.
    this.session?.clearQueue();
    void this.session?.abort();
  }

  private eventsOf(start: StartRun): Observable<AnyEvent> {
    const { signal } = this.controller;
    const handle: RunHandle = { runId: this.runId, signal, requestApproval: (request) => this.awaitAnswer(request) };
    // A source that heeds the signal first gets to close in its own way, and a session always does.
    const ignoredStop$ = whenAborted(signal).pipe(switchMap(() => (this.session ? NEVER : timer(0))));
    return defer(() => {
      if (signal.aborted) return EMPTY;
      const source = start(handle);
      return isPromiseLike(source) ? from(source) : of(source);
    }).pipe(
      mergeMap((source) => {
        if (signal.aborted) return EMPTY;
        if (isObservable(source)) return source;
        if (source?.session) return this.prompt(source.session, source.prompt);
        throw new TypeError("A run's start must give an Observable of events, or { session, prompt }.");
      }),
      takeUntil(ignoredStop$),
    );
  }

  private prompt(session: Session, prompt: string | AgentMessage): Observable<AgentSessionEvent> {
    if (session.closed) throw refusal(409, "The session is closed.");
    // A queued prompt would join another run midway, and share its stop.
    if (session.state.status !== "idle") throw refusal(409, "The session is already answering.");
    if (!prompt || (typeof prompt !== "string" && !prompt.role)) throw refusal(400, "The prompt is missing.");
    this.session = session;
    return new Observable<AgentSessionEvent>((subscriber) => {
      session.events$.subscribe(subscriber);
      void session.prompt(prompt);
      // The session goes on to other runs, which this one's commands must not reach.
      return () => (this.session = undefined);
    }).pipe(takeWhile(({ type }) => type !== "agent_settled", true));
  }

  private awaitAnswer({ toolCallId }: ApprovalRequest): Observable<ApprovalAnswer> {
    return new Observable((subscriber) => {
      this.approvals.set(toolCallId, subscriber);
      return () => this.approvals.delete(toolCallId);
    });
  }
}
