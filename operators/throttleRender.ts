import { asyncScheduler, Observable, type MonoTypeOperatorFunction, type SchedulerLike, type Subscription } from "rxjs";
import type { AnyEvent } from "../lib/anyEvent.js";
import { DeltaMerger, isUpdate } from "../lib/DeltaMerger.js";
import { serialize } from "../lib/serialize.js";
import { subscribeWithin } from "../lib/subscribeWithin.js";

/** Options for `throttleRender`. */
export interface ThrottleRenderOptions {
  /** The length of a frame. 16 by default. */
  readonly intervalMs?: number;
  /** Times the frames. `asyncScheduler` by default. */
  readonly scheduler?: SchedulerLike;
}

/**
 * Emits at most one delta for each block in each frame, and loses no character. It works on any of the three layers.
 *
 * The first delta passes at once. Later ones are concatenated until the frame ends, and tool updates keep the latest
 * for each call. Any other event, and the end of the source, first flushes what is pending and then passes at once.
 *
 * @example
 * stream(model, context).pipe(throttleRender()).subscribe(render);
 */
export function throttleRender<T extends AnyEvent>(options: ThrottleRenderOptions = {}): MonoTypeOperatorFunction<T> {
  const { intervalMs = 16, scheduler = asyncScheduler } = options;
  return (source) =>
    new Observable<T>((subscriber) => {
      const merger = new DeltaMerger<T>();
      let frame: Subscription | undefined;

      const flush = (): void => {
        if (!merger.isEmpty) for (const event of merger.take()) subscriber.next(event);
      };
      const openFrame = (): void => {
        frame = scheduler.schedule(() => enqueue(closeFrame), intervalMs);
      };
      const closeFrame = (): void => {
        frame?.unsubscribe();
        frame = undefined;
        if (merger.isEmpty || subscriber.closed) return;
        openFrame();
        flush();
      };
      const receive = (event: T): void => {
        if (frame && merger.absorb(event)) return;
        if (!frame && isUpdate(event)) openFrame();
        flush();
        subscriber.next(event);
      };
      // A subscriber may cause a source event in the middle of a flush; that event must not overtake the rest.
      const enqueue = serialize<T | (() => void)>((item) => (typeof item === "function" ? item() : receive(item)));
      const endWith = (end: () => void): void =>
        enqueue(() => {
          flush();
          end();
        });

      subscriber.add(() => frame?.unsubscribe());
      subscribeWithin(subscriber, source, {
        next: enqueue,
        error: (error: unknown) => endWith(() => subscriber.error(error)),
        complete: () => endWith(() => subscriber.complete()),
      });
    });
}
