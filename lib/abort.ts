import { NEVER, Observable, Subject, take, throwError } from "rxjs";
import { FailureError } from "./failure.js";

const aborts = new WeakMap<AbortSignal, Observable<void>>();

/** Emits once when `signal` is aborted, at once if it already is. Without a signal it never emits. */
export function whenAborted(signal: AbortSignal | undefined): Observable<void> {
  if (!signal) return NEVER;
  const mistake = signalMistake(signal);
  if (mistake) return throwError(() => mistake);
  let aborted$ = aborts.get(signal);
  if (!aborted$) aborts.set(signal, (aborted$ = listenTo(signal)));
  return aborted$;
}

/** The error for a `signal` option that is something else, such as the controller. */
export function signalMistake(signal: AbortSignal | undefined): FailureError | undefined {
  if (!signal || typeof signal.addEventListener === "function") return undefined;
  return new FailureError("invalid_request", "signal must be an AbortSignal, such as controller.signal.");
}

// One listener serves all subscribers, since Node warns of a leak when eleven requests listen to one signal.
function listenTo(signal: AbortSignal): Observable<void> {
  const subject = new Subject<void>();
  const notify = () => subject.next();
  return new Observable<void>((subscriber) => {
    if (signal.aborted) return subscriber.next();
    if (!subject.observed) signal.addEventListener("abort", notify);
    subject.subscribe(subscriber);
    return () => {
      if (!subject.observed) signal.removeEventListener("abort", notify);
    };
  }).pipe(take(1));
}
