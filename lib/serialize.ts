/**
 * Handles items one at a time: one that is pushed while another is being handled waits its turn (law 5).
 * It is also a trampoline: a handler that pushes does not deepen the stack (law 6).
 */
export abstract class Serializer<T> {
  private waiting: T[] | undefined;
  private busy = false;

  /** Handles an item now, or after those before it. */
  push(item: T): void {
    if (this.busy) {
      (this.waiting ??= []).push(item);
      return;
    }
    this.busy = true;
    try {
      this.handle(item);
      while (this.waiting) {
        const batch = this.waiting;
        this.waiting = undefined;
        for (const next of batch) this.handle(next);
      }
    } finally {
      this.busy = false;
    }
  }

  protected abstract handle(item: T): void;
}

class CallbackSerializer<T> extends Serializer<T> {
  constructor(protected readonly handle: (item: T) => void) {
    super();
  }
}

/** Wraps `handle` in a `Serializer`. */
export function serialize<T>(handle: (item: T) => void): (item: T) => void {
  const serializer = new CallbackSerializer(handle);
  return (item) => serializer.push(item);
}
