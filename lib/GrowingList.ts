const ALWAYS_COPIED = 256;
const GROWTH_BETWEEN_COPIES = 1.125;

/**
 * A list that is published as immutable copies while it grows. A copy for each item would be quadratic, so a long list
 * trails by up to an eighth until it is flushed.
 */
export class GrowingList<T> {
  private readonly items: T[] = [];
  private published = 0;

  constructor(private readonly publish: (items: readonly T[]) => void) {}

  /** Adds an item. */
  add(item: T): void {
    const length = this.items.push(item);
    if (length <= ALWAYS_COPIED || length >= this.published * GROWTH_BETWEEN_COPIES) this.flush();
  }

  /** Publishes the whole list, unless that has been done. */
  flush(): void {
    if (this.published === this.items.length) return;
    this.published = this.items.length;
    this.publish(this.items.slice());
  }
}
