import type { Observable, Subscription } from "rxjs";

/** Reads an Observable that never errors with `for await`, and tells its producer when the reader is behind. */
export class EventIterator<T> implements AsyncIterableIterator<T> {
  private unread: (T | undefined)[] = [];
  private position = 0;
  private readonly readers: ((result: IteratorResult<T, undefined>) => void)[] = [];
  private subscription: Subscription | undefined;
  private ended = false;

  /** `onBehind` hears when unread values start to wait, and when they have all been read. */
  constructor(
    private readonly source: Observable<T>,
    private readonly onBehind: (isBehind: boolean) => void,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    if (!this.subscription && !this.ended) {
      this.subscription = this.source.subscribe({ next: (value) => this.receive(value), complete: () => this.end() });
    }
    if (this.position < this.unread.length) {
      const value = this.unread[this.position] as T;
      this.unread[this.position++] = undefined;
      if (this.position === this.unread.length) this.clear();
      return Promise.resolve({ done: false, value });
    }
    if (this.ended) return Promise.resolve({ done: true, value: undefined });
    return new Promise((resolve) => this.readers.push(resolve));
  }

  return(): Promise<IteratorResult<T, undefined>> {
    this.subscription?.unsubscribe();
    this.end();
    this.clear();
    return this.next();
  }

  private receive(value: T): void {
    if (this.readers.length > 0) this.readers.shift()!({ done: false, value });
    else if (this.unread.push(value) === 1) this.onBehind(true);
  }

  private clear(): void {
    if (this.unread.length === 0) return;
    this.unread = [];
    this.position = 0;
    this.onBehind(false);
  }

  private end(): void {
    this.ended = true;
    for (const reader of this.readers.splice(0)) reader({ done: true, value: undefined });
  }
}
