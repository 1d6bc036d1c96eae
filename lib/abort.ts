import { NEVER, Observable, Subject, take } from "rxjs";

const aborts = new WeakMap<AbortSignal, Observable<void>>();

/** Emits once when `signal` is aborted, at once if it already is. Without a signal it never emits. */
export function whenAborted(signal: AbortSignal | undefined): Observable<void> {
  if (!signal) return NEVER;
  let aborted$ = aborts.get(signal);
  if (!aborted$) aborts.set(signal, (aborted$ = listenTo(signal)));
  return aborted$;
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
