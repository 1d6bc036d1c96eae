import { timer, type Subscription } from "rxjs";
import { toolCallsOf } from "../../lib/messages.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { callSafely } from "./callSafely.js";

/** Is given each event, and may return a Promise to be waited for. */
export type Listener = (event: AgentSessionEvent) => unknown;

/** How long a call may keep new work waiting before it is taken to be waiting for that work. */
const PATIENCE_MS = 5_000;

interface PendingCall {
  readonly event: AgentSessionEvent;
  readonly stopWaiting: () => void;
  deadline?: Subscription;
}

/** Calls listeners and extensions, and keeps the session from waiting for one that is waiting for the session. */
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
    return new Promise((resolve) => {
      const stopWaiting = (): void => {
        call.deadline?.unsubscribe();
        this.pending.delete(call);
        resolve();
      };
      const call: PendingCall = { event, stopWaiting };
      this.pending.add(call);
      working.then(stopWaiting);
    });
  }

  /** Someone has asked for work that waits for the listeners, and may be a listener that will wait for that work. */
  excuseCaller(): void {
    if (this.onStack) return void (this.onStack.isAwaited = false);
    // After its first `await`, nothing tells a listener from any other caller, except that it never ends.
    for (const call of this.pending) call.deadline ??= timer(PATIENCE_MS).subscribe(() => this.giveUpOn(call));
  }

  /** Leaves no timer behind. */
  close(): void {
    for (const { deadline } of this.pending) deadline?.unsubscribe();
    this.pending.clear();
  }

  private giveUpOn({ event, stopWaiting }: PendingCall): void {
    const holdsTools =
      event.type === "message_end" && event.message.role === "assistant" && toolCallsOf(event.message).length > 0;
    const outcome = holdsTools ? "The tools of that message still wait for it" : "The session goes on without it";
    this.onError(
      new Error(
        `A listener of ${event.type} has kept new work waiting for ${PATIENCE_MS} ms. ${outcome}. ` +
          "If it awaits prompt, compact or bash, call that before its first await, or do not await it.",
      ),
    );
    if (!holdsTools) stopWaiting();
  }
}
