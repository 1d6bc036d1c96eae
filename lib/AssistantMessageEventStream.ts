import { firstValueFrom, Observable, ReplaySubject, type ObservableInput } from "rxjs";
import type { DeltaMerger } from "./DeltaMerger.js";
import { EventIterator } from "./EventIterator.js";
import type { AssistantMessageEvent } from "./events.js";
import { LawGuard } from "./LawGuard.js";
import type { AssistantMessage } from "./messages.js";
import type { Model, ModelIdentity } from "./model.js";
import type { Context, StreamOptions, WhenReady } from "./request.js";
import { SharedRun } from "./SharedRun.js";
import { bothReady } from "./whenReady.js";

/** A provider: it describes one request, which starts when the stream gets its first consumer. It never throws. */
export type StreamFn = (model: Model, context: Context, options?: StreamOptions) => AssistantMessageEventStream;

/** Anything that yields the events of one response, or a Promise of such a thing. */
export type EventInput = ObservableInput<AssistantMessageEvent> | PromiseLike<ObservableInput<AssistantMessageEvent>>;

/** What is accepted wherever a `StreamFn` is. */
export type StreamFnLike = (model: Model, context: Context, options?: StreamOptions) => EventInput;

/**
 * One response, shared by all who subscribe to it, iterate over it or wait for its result.
 * It starts with its first consumer, and is cancelled when its last one leaves. Make one with `lazyStream`.
 */
export class AssistantMessageEventStream
  extends Observable<AssistantMessageEvent>
  implements AsyncIterable<AssistantMessageEvent>
{
  /** Emits the final message, failed or not, and completes. A subscriber counts as a consumer until then. */
  readonly result$: Observable<AssistantMessage>;

  private readonly finalMessage = new ReplaySubject<AssistantMessage>(1);
  private slowIterators = 0;
  private pause: { readonly over: Promise<void>; readonly end: () => void } | undefined;
  private promise: Promise<AssistantMessage> | undefined;

  constructor(
    model: ModelIdentity,
    start: (guard: LawGuard, whenReady: WhenReady) => void,
    options: Pick<StreamOptions, "signal" | "whenReady"> | undefined,
    merger?: DeltaMerger<AssistantMessageEvent>,
  ) {
    super((subscriber) => run.join(subscriber));
    const run = new SharedRun<AssistantMessageEvent>(() => {
      const guard = new LawGuard(model, run, (message) => this.settle(message), options?.signal);
      try {
        if (!guard.lifetime.closed)
          start(
            guard,
            bothReady(() => this.whenReady(), options?.whenReady),
          );
      } catch (error) {
        guard.fail(error);
      }
    }, merger);
    this.result$ = new Observable((subscriber) => {
      this.finalMessage.subscribe(subscriber);
      if (subscriber.closed) return;
      this.resumeIfReady();
      return this.subscribe();
    });
  }

  /** The final message. It never rejects: a failure is a message whose `stopReason` is `error` or `aborted`. */
  result(): Promise<AssistantMessage> {
    return (this.promise ??= firstValueFrom(this.result$));
  }

  /** Reading from the socket waits for a slow iterator, unless someone is waiting for the result. */
  [Symbol.asyncIterator](): AsyncIterableIterator<AssistantMessageEvent> {
    return new EventIterator(this, (isBehind) => {
      this.slowIterators += isBehind ? 1 : -1;
      this.resumeIfReady();
    });
  }

  private settle(message: AssistantMessage): void {
    this.finalMessage.next(message);
    this.finalMessage.complete();
  }

  // The result may be awaited inside the loop, where a pause would never end.
  private mustPause(): boolean {
    return this.slowIterators > 0 && !this.finalMessage.observed;
  }

  private whenReady(): Promise<void> | undefined {
    if (!this.mustPause()) return undefined;
    if (!this.pause) {
      let end!: () => void;
      this.pause = { over: new Promise((resolve) => (end = resolve)), end };
    }
    return this.pause.over;
  }

  private resumeIfReady(): void {
    if (this.mustPause()) return;
    this.pause?.end();
    this.pause = undefined;
  }
}
