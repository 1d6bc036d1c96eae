import { noop, Observable } from "rxjs";
import type { WhenReady } from "./request.js";

/** Whether a value can be read with `for await`. */
export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof (value as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator] === "function";
}

/** Like `from`, but it waits for `whenReady` between values, and unsubscribing closes even a silent iterator. */
export function fromAsyncIterable<T>(source: AsyncIterable<T>, whenReady?: WhenReady): Observable<T> {
  return new Observable<T>((subscriber) => {
    const iterator = source[Symbol.asyncIterator]();
    const read = async (): Promise<void> => {
      while (!subscriber.closed) {
        const step = await iterator.next();
        if (step.done) return subscriber.complete();
        subscriber.next(step.value);
        const pause = whenReady?.();
        if (pause) await pause;
      }
    };
    const close = async (): Promise<unknown> => iterator.return?.();
    read().catch((error: unknown) => subscriber.error(error));
    return () => void close().catch(noop);
  });
}
