import { defer, Observable, takeUntil, type ObservableInput } from "rxjs";
import { describeError } from "../../lib/failure.js";
import type { WhenReady } from "../../lib/request.js";
import type { BashResult } from "../../lib/sessionMessages.js";

/** The most characters of a command's output that are kept for the history. */
const MAX_OUTPUT = 50_000;

/**
 * Runs a command for `session.bash`. It emits the output as it comes, then the exit code, and completes.
 * Unsubscribing stops the command. `whenReady` says when consumers can take more.
 */
export type ShellExecutor = (
  command: string,
  whenReady: WhenReady,
) => ObservableInput<string | { readonly exitCode: number | undefined }>;

/** Emits all of a command's output as it comes, then its result. It never errors. */
export function runShell(
  start: () => ReturnType<ShellExecutor>,
  cancel$: Observable<void>,
): Observable<string | BashResult> {
  return new Observable((subscriber) => {
    let output = "";
    let length = 0;
    let ending: Partial<BashResult> = {};
    const finish = (how: Partial<BashResult>): void => {
      // The cut may fall inside a character.
      const kept = output.slice(-MAX_OUTPUT).toWellFormed();
      subscriber.next({ output: kept, cancelled: false, truncated: length > MAX_OUTPUT, ...how });
      subscriber.complete();
    };
    const receive = (value: string | Partial<BashResult>): void => {
      if (typeof value !== "string") return void (ending = value);
      length += value.length;
      output += value;
      if (output.length > 2 * MAX_OUTPUT) output = output.slice(-MAX_OUTPUT);
      subscriber.next(value);
    };
    subscriber.add(cancel$.subscribe(() => (ending = { cancelled: true })));
    return defer(start)
      .pipe(takeUntil(cancel$))
      .subscribe({
        next: receive,
        error: (error: unknown) => finish({ errorMessage: describeError(error) }),
        complete: () => finish(ending),
      });
  });
}
