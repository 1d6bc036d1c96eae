/** About what a new TLS connection to a distant server costs. */
const MAX_WAIT_MS = 100;

/** For each origin, a lease that is about to end and that no request is waiting for. */
const ending = new Map<string, Lease>();

/**
 * One request's use of a pooled connection. A response is complete at its last event, a little before its connection
 * is free, so a request that follows at once, as in a tool loop, would open another. It waits its turn instead.
 */
export class Lease {
  private isOffered = false;
  private successor: (() => void) | undefined;

  constructor(private readonly origin: string) {}

  /** Calls `dispatch` now or, if a connection is about to be free, then. */
  begin(dispatch: () => void): void {
    const previous = ending.get(this.origin);
    if (!previous) return dispatch();
    ending.delete(this.origin);
    const timer = setTimeout(() => previous.handOver(), MAX_WAIT_MS);
    previous.successor = () => {
      clearTimeout(timer);
      dispatch();
    };
  }

  /** Only the end of the response is still to come. */
  offer(): void {
    if (!this.isOffered) ending.set(this.origin, this);
    this.isOffered = true;
  }

  /** The response has ended. undici frees its connection in an immediate, which ours must follow. */
  end(): void {
    this.offer();
    queueMicrotask(() => setImmediate(() => this.handOver()));
  }

  private handOver(): void {
    const { origin, successor } = this;
    if (ending.get(origin) === this) ending.delete(origin);
    this.successor = undefined;
    successor?.();
  }
}
