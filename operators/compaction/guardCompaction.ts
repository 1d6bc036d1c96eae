import { defer, Observable, takeUntil, type ObservableInput } from "rxjs";
import { whenAborted } from "../../lib/abort.js";
import { describeError } from "../../lib/failure.js";
import type { CompactionEvent, CompactionReason } from "../../lib/sessionEvents.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";

/** Runs a compaction so that it never errors, and closes what it has opened even if it throws or is aborted. */
export function guardCompaction(
  start: () => ObservableInput<CompactionEvent>,
  reason: CompactionReason,
  signal: AbortSignal | undefined,
): Observable<CompactionEvent> {
  return new Observable((subscriber) => {
    let last: CompactionEvent["type"] | undefined;
    const next = (event: CompactionEvent): void => {
      last = event.type;
      subscriber.next(event);
    };
    const close = (errorMessage?: string): void => {
      // A manual compaction was asked for, and gets its answer even if it was aborted before it began.
      if (!last && (errorMessage || reason === "manual")) next({ type: "compaction_start", reason });
      if (last === "summarization_retry_scheduled" || last === "summarization_retry_attempt_start") {
        next({ type: "summarization_retry_finished" });
      }
      if (last && last !== "compaction_end") {
        const outcome = errorMessage ? { aborted: false, errorMessage } : { aborted: true };
        next({ type: "compaction_end", reason, willRetry: false, ...outcome });
      }
      subscriber.complete();
    };
    subscribeWithin(subscriber, defer(start).pipe(takeUntil(whenAborted(signal))), {
      next,
      error: (error: unknown) => close(`Compaction failed: ${describeError(error)}`),
      complete: close,
    });
  });
}
