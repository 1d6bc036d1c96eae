import type { Subscriber } from "rxjs";
import type { AnyEvent } from "./anyEvent.js";
import { DeltaMerger } from "./DeltaMerger.js";
import { Serializer } from "./serialize.js";

/**
 * The events of one run, shared by its subscribers (laws 3 to 5). A late one first gets the past, with deltas merged.
 * Events and steps take turns in one queue, so that a subscriber that joins during a delivery misses nothing.
 */
export class SharedRun<T extends AnyEvent> extends Serializer<T | (() => void)> {
  /** Called when the last subscriber leaves before the end. Closing events are kept for whoever comes later. */
  onAbandoned: (() => void) | undefined;

  private readonly log: T[] = [];
  private readonly subscribers = new Set<Subscriber<T>>();
  /** The subscriber, if it has always been alone. That is usual, and saves an iterator for each event. */
  private sole: Subscriber<T> | undefined;
  /** The subscribers, and those whose turn to join has not come yet. */
  private consumers = 0;
  private finish: ((subscriber: Subscriber<T>) => void) | undefined;

  /** `start` is called once, when the first subscriber has joined. */
  constructor(
    private start: ((run: SharedRun<T>) => void) | undefined,
    private readonly merger: DeltaMerger<T> = new DeltaMerger(),
  ) {
    super();
  }

  /** Adds a subscriber. */
  join(subscriber: Subscriber<T>): void {
    if (subscriber.closed) return;
    const { start } = this;
    this.start = undefined;
    this.consumers++;
    subscriber.add(() => this.leave(subscriber));
    this.push(() => {
      for (const event of this.log) subscriber.next(event);
      for (const event of this.merger.peek()) subscriber.next(event);
      if (this.finish) this.finish(subscriber);
      else if (!subscriber.closed) this.sole = this.subscribers.add(subscriber).size === 1 ? subscriber : undefined;
    });
    start?.(this);
  }

  /** Ends the run after the events pushed so far. By default its subscribers complete. */
  end(finish: (subscriber: Subscriber<T>) => void = (subscriber) => subscriber.complete()): void {
    this.push(() => {
      if (this.finish) return;
      this.finish = finish;
      this.onAbandoned = undefined;
      for (const subscriber of this.subscribers) finish(subscriber);
    });
  }

  protected handle(item: T | (() => void)): void {
    if (typeof item === "function") return item();
    if (!this.merger.absorb(item)) {
      if (!this.merger.isEmpty) for (const merged of this.merger.take()) this.log.push(merged);
      this.log.push(item);
    }
    if (this.sole) this.sole.next(item);
    else for (const subscriber of this.subscribers) subscriber.next(item);
  }

  private leave(subscriber: Subscriber<T>): void {
    if (this.subscribers.delete(subscriber)) this.sole = undefined;
    if (--this.consumers === 0) this.onAbandoned?.();
  }
}
