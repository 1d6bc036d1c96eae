import { Observable, Subject, Subscription } from "rxjs";
import type { AnyEvent } from "./anyEvent.js";
import { SharedRun } from "./SharedRun.js";
import { subscribeWithin } from "./subscribeWithin.js";

/**
 * Runs `start` once, for the first subscriber, and shares its events with all as a `SharedRun`.
 * When the last one leaves, the source is unsubscribed, unless it listens to `cancelled$`: then it must complete.
 */
export function shareRun<T extends AnyEvent>(start: (cancelled$: Observable<void>) => Observable<T>): Observable<T> {
  const run = new SharedRun<T>(() => {
    const cancelled$ = new Subject<void>();
    const connection = new Subscription();
    run.onAbandoned = () => {
      if (cancelled$.observed) return cancelled$.next();
      connection.unsubscribe();
      run.end();
    };
    subscribeWithin(connection, start(cancelled$), {
      next: (event) => run.push(event),
      error: (error: unknown) => run.end((subscriber) => subscriber.error(error)),
      complete: () => run.end(),
    });
  });
  return new Observable<T>((subscriber) => run.join(subscriber));
}
