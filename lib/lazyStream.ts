import { from, isObservable, mergeMap, Observable, of, Subscription, type Subscriber } from "rxjs";
import { whenAborted } from "./abort.js";
import { AssistantMessageEventStream, type EventInput } from "./AssistantMessageEventStream.js";
import { failedEvent, isTerminalEvent, type AssistantMessageEvent } from "./events.js";
import { abortedError, FailureError } from "./failure.js";
import { isJsonObject } from "./json.js";
import { emptyMessage } from "./MessageDraft.js";
import type { AssistantMessage } from "./messages.js";
import type { ModelIdentity } from "./model.js";
import type { StreamOptions, WhenReady } from "./request.js";
import { subscribeWithin } from "./subscribeWithin.js";
import { bothReady, isPromiseLike } from "./whenReady.js";

/** Starts a response. `signal` is aborted when it should stop; `whenReady` says when its consumers can take more. */
export type StreamSetup = (signal: AbortSignal, whenReady: WhenReady) => EventInput;

/**
 * Makes a lawful stream of any source of events.
 *
 * `setup` runs once, for the first consumer. Whether it throws, rejects, errors, stops short or ignores its signal,
 * the stream ends with one terminal event that keeps the content so far.
 *
 * @example
 * const withToken: StreamFn = (model, context, options) =>
 *   lazyStream(
 *     model,
 *     async (signal, whenReady) => stream(model, context, { ...options, apiKey: await token(), signal, whenReady }),
 *     options,
 *   );
 */
export function lazyStream(
  model: ModelIdentity,
  setup: StreamSetup,
  options?: Pick<StreamOptions, "signal" | "whenReady">,
): AssistantMessageEventStream {
  return new AssistantMessageEventStream(
    (cancelled$, iteratorsReady) =>
      new Observable((subscriber) => {
        const guard = new LawGuard(model, subscriber);
        subscriber.add(cancelled$.subscribe(() => guard.abort()));
        subscriber.add(whenAborted(options?.signal).subscribe(() => guard.abort()));
        if (!subscriber.closed) guard.run(setup, bothReady(iteratorsReady, options?.whenReady));
      }),
  );
}

class LawGuard {
  private readonly controller = new AbortController();
  private readonly source = new Subscription();
  private soFar: AssistantMessage | undefined;
  private state: "open" | "aborting" | "ended" = "open";

  constructor(
    private readonly model: ModelIdentity,
    private readonly subscriber: Subscriber<AssistantMessageEvent>,
  ) {}

  run(setup: StreamSetup, whenReady: WhenReady): void {
    let events$: Observable<AssistantMessageEvent>;
    try {
      events$ = toObservable(setup(this.controller.signal, whenReady), whenReady);
    } catch (error) {
      return this.fail(error);
    }
    subscribeWithin(this.source, events$, {
      next: (event) => this.receive(event),
      error: (error: unknown) => this.fail(error),
      complete: () => this.fail(new FailureError("protocol", "The stream ended early, without a done or error event.")),
    });
  }

  abort(): void {
    if (this.state !== "open") return;
    this.state = "aborting";
    // The source may answer at once with its own ending, which can know more than its last event did.
    this.controller.abort();
    this.fail(undefined);
  }

  private receive(event: AssistantMessageEvent): void {
    if (this.state !== "open") {
      if (this.state === "aborting" && event?.type === "error" && event.reason === "aborted") this.end(event);
    } else if (!hasMessage(event)) {
      this.fail(new FailureError("protocol", "The stream emitted a value that is not an assistant message event."));
    } else if (isTerminalEvent(event)) {
      if (event.type === "done") this.ensureStarted(event.message);
      this.end(event);
    } else if (event.type !== "start" || !this.soFar) {
      if (event.type !== "start") this.ensureStarted(event.partial);
      this.soFar = event.partial;
      this.subscriber.next(event);
    }
  }

  private ensureStarted(message: AssistantMessage): void {
    if (this.soFar) return;
    this.soFar = { ...message, content: [], stopReason: "pending" };
    this.subscriber.next({ type: "start", partial: this.soFar });
  }

  private fail(error: unknown): void {
    if (this.state === "ended") return;
    this.end(failedEvent(this.soFar ?? emptyMessage(this.model), this.state === "aborting" ? abortedError() : error));
    this.controller.abort();
  }

  private end(terminal: AssistantMessageEvent): void {
    this.state = "ended";
    this.source.unsubscribe();
    this.subscriber.next(terminal);
    this.subscriber.complete();
  }
}

function hasMessage(event: AssistantMessageEvent | undefined): boolean {
  if (event?.type === "done") return isJsonObject(event.message);
  return isJsonObject(event?.type === "error" ? event.error : event?.partial);
}

function toObservable(input: unknown, whenReady: WhenReady): Observable<AssistantMessageEvent> {
  if (isObservable(input)) return input as Observable<AssistantMessageEvent>;
  if (isPromiseLike(input)) return from(input).pipe(mergeMap((source) => toObservable(source, whenReady)));
  const events = input as AsyncIterable<AssistantMessageEvent>;
  if (typeof events?.[Symbol.asyncIterator] === "function") return from(paced(events, whenReady));
  // A Promise of one event is an ObservableInput too.
  return isJsonObject(input) && "type" in input ? of(input as unknown as AssistantMessageEvent) : from(events);
}

async function* paced<T>(source: AsyncIterable<T>, whenReady: WhenReady): AsyncIterable<T> {
  for await (const value of source) {
    yield value;
    await whenReady();
  }
}
