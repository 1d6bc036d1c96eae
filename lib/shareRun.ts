import { Observable, Subject, Subscription, type Subscriber } from "rxjs";
import type { AnyEvent } from "./anyEvent.js";
import { DeltaMerger } from "./DeltaMerger.js";
import { serialize } from "./serialize.js";
import { subscribeWithin } from "./subscribeWithin.js";

/**
 * Runs `start` once, for the first subscriber, and shares its events with all (laws 3 to 5).
 *
 * A late subscriber first gets the past with its deltas merged. When the last one leaves, the source is unsubscribed,
 * unless it listens to `cancelled$`: then it must complete, and its closing events are kept for whoever comes later.
 * `onDelivered` sees each event after the subscribers have, and does not count as one.
 */
export function shareRun<T extends AnyEvent>(
  start: (cancelled$: Observable<void>) => Observable<T>,
  onDelivered?: (event: T) => void,
): Observable<T> {
  let run: SharedRun<T> | undefined;
  return new Observable<T>((subscriber) => {
    if (subscriber.closed) return;
    const isFirst = !run;
    run ??= new SharedRun<T>(onDelivered);
    run.join(subscriber);
    if (isFirst) run.connect(start);
  });
}

class SharedRun<T extends AnyEvent> {
  private readonly log: T[] = [];
  private readonly merger = new DeltaMerger<T>();
  private readonly cancelled$ = new Subject<void>();
  private readonly connection = new Subscription();
  // Replaced, never changed, so that a delivery in progress keeps its list.
  private subscribers: readonly Subscriber<T>[] = [];
  private consumers = 0;
  private finish: ((subscriber: Subscriber<T>) => void) | undefined;
  // Events and steps take turns in one queue, so that a subscriber that joins during delivery misses nothing.
  private readonly enqueue = serialize<T | (() => void)>((item) =>
    typeof item === "function" ? item() : this.deliver(item),
  );

  constructor(private readonly onDelivered?: (event: T) => void) {}

  connect(start: (cancelled$: Observable<void>) => Observable<T>): void {
    subscribeWithin(this.connection, start(this.cancelled$), {
      next: this.enqueue,
      error: (error: unknown) => this.end((subscriber) => subscriber.error(error)),
      complete: () => this.end((subscriber) => subscriber.complete()),
    });
  }

  join(subscriber: Subscriber<T>): void {
    this.consumers++;
    subscriber.add(() => this.leave(subscriber));
    this.enqueue(() => {
      for (const event of this.log) subscriber.next(event);
      for (const event of this.merger.peek()) subscriber.next(event);
      if (this.finish) this.finish(subscriber);
      else if (!subscriber.closed) this.subscribers = [...this.subscribers, subscriber];
    });
  }

  private leave(subscriber: Subscriber<T>): void {
    this.subscribers = this.subscribers.filter((other) => other !== subscriber);
    if (--this.consumers > 0 || this.finish) return;
    const endsItself = this.cancelled$.observed;
    this.cancelled$.next();
    this.cancelled$.complete();
    if (endsItself) return;
    this.connection.unsubscribe();
    this.end((subscriber) => subscriber.complete());
  }

  private deliver(event: T): void {
    if (!this.merger.absorb(event)) {
      for (const merged of this.merger.take()) this.log.push(merged);
      this.log.push(event);
    }
    for (const subscriber of this.subscribers) subscriber.next(event);
    this.onDelivered?.(event);
  }

  private end(finish: (subscriber: Subscriber<T>) => void): void {
    this.enqueue(() => {
      if (this.finish) return;
      this.finish = finish;
      const { subscribers } = this;
      this.subscribers = [];
      subscribers.forEach(finish);
    });
  }
}
