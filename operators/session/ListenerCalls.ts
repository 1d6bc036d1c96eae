import { timer, type Subscription } from "rxjs";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { callSafely } from "./callSafely.js";

/** Is given each event, and may return a Promise to be waited for. */
export type Listener = (event: AgentSessionEvent) => unknown;

/** How long a call may keep new work waiting before it is suspected of waiting for that work. */
const PATIENCE_MS = 5_000;

interface PendingCall {
  readonly event: AgentSessionEvent;
  deadline?: Subscription;
}

/** Calls listeners and extensions, and looks out for one that waits for the session while the session waits for it. */
export class ListenerCalls {
  private onStack: { isAwaited: boolean } | undefined;
  private readonly pending = new Set<PendingCall>();

  constructor(private readonly onError: (error: unknown) => void) {}

  /** Gives what to wait for, if anything. It neither throws nor rejects. */
  call(listener: Listener, event: AgentSessionEvent): Promise<void> | undefined {
    const outer = this.onStack;
    const frame = (this.onStack = { isAwaited: true });
    const working = callSafely(() => listener(event), this.onError);
    this.onStack = outer;
    if (!working || !frame.isAwaited) return undefined;
    const call: PendingCall = { event };
    this.pending.add(call);
    return Promise.resolve(working).then(() => {
      call.deadline?.unsubscribe();
      this.pending.delete(call);
    });
  }

  /** Someone has asked for work that waits for the listeners, and may be a listener that will wait for that work. */
  excuseCaller(): void {
    if (this.onStack) return void (this.onStack.isAwaited = false);
    // After its first `await`, nothing tells a listener from any other caller, except that it never ends.
    for (const call of this.pending) call.deadline ??= timer(PATIENCE_MS).subscribe(() => this.report(call));
  }

  /** Leaves no timer behind. */
  close(): void {
    for (const { deadline } of this.pending) deadline?.unsubscribe();
    this.pending.clear();
  }

  // The wait goes on: the listener may only be slow, and then its events must stay in order.
  private report({ event }: PendingCall): void {
    this.onError(
      new Error(
        `A listener of ${event.type} has kept new work waiting for ${PATIENCE_MS} ms. If it awaits prompt, compact ` +
          "or bash, each is waiting for the other: call that before its first await, or do not await it.",
      ),
    );
  }
}
