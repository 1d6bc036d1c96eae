import type { Writable } from "node:stream";
import { Subscription, type Observable } from "rxjs";
import type { WhenReady } from "../../lib/request.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";

/** A stream to write to, which may be a terminal. */
export type Output = Writable & { readonly isTTY?: boolean; readonly columns?: number; readonly rows?: number };

/** Whether an output can move its cursor. */
export function isScreen(output: Output): boolean {
  return output.isTTY === true && process.env.TERM !== "dumb";
}

const BATCH_UNITS = 64 * 1024;
const READER_LEFT = ["EPIPE", "ECONNRESET", "ERR_STREAM_DESTROYED"];

/**
 * A `whenReady` option that holds a request or a session while `output` is full, so that a slow reader slows the
 * socket and nothing piles up between them.
 *
 * @example
 * const session = createSession({ model, whenReady: whenDrained(process.stdout) });
 */
export function whenDrained(output: Writable): WhenReady {
  let waiting: Promise<void> | undefined;
  const wait = async (): Promise<void> => {
    // A writer with a backlog may fill the stream again as soon as it drains.
    for (let isOpen = true; isOpen && output.writableNeedDrain;) {
      isOpen = await new Promise<boolean>((resolve) => {
        const wake = (): void => {
          output.off("drain", wake).off("close", close);
          resolve(true);
        };
        const close = (): void => {
          resolve(false);
          wake();
        };
        output.on("drain", wake).on("close", close);
      });
    }
    waiting = undefined;
  };
  return () => (output.writableNeedDrain ? (waiting ??= wait()) : undefined);
}

/**
 * Writes each value of `source`, in batches. Resolves once all is written, or when the reader leaves, which
 * unsubscribes. Any other write error rejects, and so does an error of the source, after what came before it.
 *
 * While `output` is full, values wait unformatted: events share their text, and their JSON would not.
 */
export function writeAll<T>(source: Observable<T>, output: Writable, format: (value: T) => string): Promise<void> {
  return new Promise((resolve, reject) => {
    const lifetime = new Subscription();
    let backlog: (T | undefined)[] = [];
    let taken = 0;
    let writesInFlight = 0;
    let isScheduled = false;
    let settle: (() => void) | undefined;

    const stop = (error?: unknown): void => {
      lifetime.unsubscribe();
      if (error && !READER_LEFT.includes((error as NodeJS.ErrnoException).code!)) reject(error);
      else resolve();
    };
    const onWritten = (error?: Error | null): void => {
      writesInFlight--;
      if (error) stop(error);
      else flush();
    };
    const nextBatch = (): string => {
      let batch = "";
      while (taken < backlog.length && batch.length < BATCH_UNITS) {
        batch += format(backlog[taken]!);
        backlog[taken++] = undefined;
      }
      if (taken === backlog.length) [backlog, taken] = [[], 0];
      return batch;
    };
    const flush = (): void => {
      isScheduled = false;
      try {
        while (!lifetime.closed && backlog.length > 0 && !output.writableNeedDrain) {
          writesInFlight++;
          output.write(nextBatch(), onWritten);
        }
      } catch (error) {
        return stop(error);
      }
      if (!settle || lifetime.closed || backlog.length > 0 || writesInFlight > 0) return;
      output.off("error", stop);
      lifetime.unsubscribe();
      settle();
    };
    const onClose = (): void => stop();
    const endWith = (end: () => void): void => {
      settle = end;
      flush();
    };

    // The error listener outlives a failed write, whose `error` event comes after its callback.
    output.on("error", stop).on("drain", flush).on("close", onClose);
    lifetime.add(() => output.off("drain", flush).off("close", onClose));
    subscribeWithin(lifetime, source, {
      next: (value) => {
        backlog.push(value);
        if (isScheduled) return;
        isScheduled = true;
        process.nextTick(flush);
      },
      error: (error: unknown) => endWith(() => reject(error)),
      complete: () => endWith(resolve),
    });
  });
}
