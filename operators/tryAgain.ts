import { defer, Observable, switchMap, timer } from "rxjs";
import type { AssistantMessageEventStream } from "../lib/AssistantMessageEventStream.js";
import type { AssistantMessageEvent } from "../lib/events.js";
import { lazyStream } from "../lib/lazyStream.js";
import type { AssistantMessage } from "../lib/messages.js";
import type { Model } from "../lib/model.js";
import type { StreamOptions } from "../lib/request.js";
import { serialize } from "../lib/serialize.js";
import { subscribeWithin } from "../lib/subscribeWithin.js";

/** How to make the attempts of one request. They are counted from 0. */
interface Attempts {
  readonly make: (index: number, options: StreamOptions) => Observable<AssistantMessageEvent>;
  /** The wait before attempt `index`, or `undefined` to give up. */
  readonly delayBefore: (index: number, failed: AssistantMessage) => number | undefined;
}

/**
 * One stream out of several attempts. Another is made only while no block has been seen, and `start` is held until
 * then, so that consumers see nothing of the attempts that failed.
 */
export function tryAgain(
  model: Model,
  options: StreamOptions | undefined,
  attempts: Attempts,
): AssistantMessageEventStream {
  return lazyStream(
    model,
    (signal, whenReady) =>
      new Observable<AssistantMessageEvent>((subscriber) => {
        const attempt = serialize(({ index, delayMs }: { index: number; delayMs: number }): void => {
          let start: AssistantMessageEvent | undefined;
          let committed = false;
          const receive = (event: AssistantMessageEvent): void => {
            if (committed) return subscriber.next(event);
            if (event.type === "start") return void (start = event);
            if (event.type === "error" && event.reason === "error") {
              const nextDelayMs = attempts.delayBefore(index + 1, event.error);
              if (nextDelayMs !== undefined) return attempt({ index: index + 1, delayMs: nextDelayMs });
            }
            committed = true;
            if (start) subscriber.next(start);
            subscriber.next(event);
          };
          const make = () => attempts.make(index, { ...options, signal, whenReady });
          subscribeWithin(subscriber, delayMs > 0 ? timer(delayMs).pipe(switchMap(make)) : defer(make), {
            next: receive,
            error: (error: unknown) => subscriber.error(error),
          });
        });
        attempt({ index: 0, delayMs: 0 });
      }),
    options,
  );
}
