import { Observable, type Observer, type Subscription } from "rxjs";

/**
 * Subscribes for no longer than `lifetime`. Unlike `lifetime.add(source.subscribe(observer))`, this also stops a
 * synchronous source that is still emitting when `lifetime` ends.
 */
export function subscribeWithin<T>(
  lifetime: Subscription,
  source: Observable<T>,
  observer: Partial<Observer<T>>,
): void {
  new Observable<T>((subscriber) => {
    lifetime.add(subscriber);
    if (!subscriber.closed) source.subscribe(subscriber);
  }).subscribe(observer);
}
