import { Subscription } from "rxjs";
import { whenAborted } from "./abort.js";
import {
  failedEvent,
  hasMessage,
  isTerminalEvent,
  messageOf,
  notAnEventError,
  type AssistantMessageEvent,
  type TerminalEvent,
} from "./events.js";
import { abortedError } from "./failure.js";
import { emptyMessage } from "./MessageDraft.js";
import type { AssistantMessage } from "./messages.js";
import type { ModelIdentity } from "./model.js";
import type { SharedRun } from "./SharedRun.js";

/** Stands between a source and the subscribers of one response, and lets only a lawful sequence through. */
export class LawGuard {
  /** Ends just before the terminal event. */
  readonly lifetime: Subscription = new Subscription();
  /** Tells the source to stop. It may answer at once with its own ending, which can know more than its last event. */
  onStop: (() => void) | undefined;

  private soFar: AssistantMessage | undefined;
  private state: "open" | "aborting" | "ended" = "open";

  constructor(
    private readonly model: ModelIdentity,
    private readonly run: SharedRun<AssistantMessageEvent>,
    private readonly onResult: (message: AssistantMessage) => void,
    signal: AbortSignal | undefined,
  ) {
    const abort = (run.onAbandoned = () => this.abort());
    if (signal)
      this.lifetime.add(whenAborted(signal).subscribe({ next: abort, error: (error: unknown) => this.fail(error) }));
  }

  /** Takes the source's next event. */
  receive(event: AssistantMessageEvent): void {
    if (this.state !== "open") {
      if (this.state === "aborting" && event?.type === "error" && event.reason === "aborted") this.end(event);
    } else if (!hasMessage(event)) {
      this.fail(notAnEventError());
    } else if (isTerminalEvent(event)) {
      if (event.type === "done") this.ensureStarted(event.message);
      this.end(event);
    } else if (event.type !== "start" || !this.soFar) {
      if (event.type !== "start" && !this.soFar) this.ensureStarted(event.partial);
      this.soFar = event.partial;
      // A subscriber may have aborted at that start.
      if (this.state === "open") this.run.push(event);
    }
  }

  /** Ends the response with an error value, unless it has ended. */
  fail(error: unknown): void {
    if (this.state === "ended") return;
    this.end(failedEvent(this.soFar ?? emptyMessage(this.model), this.state === "aborting" ? abortedError() : error));
    this.onStop?.();
  }

  private abort(): void {
    if (this.state !== "open") return;
    this.state = "aborting";
    this.onStop?.();
    this.fail(undefined);
  }

  private ensureStarted(message: AssistantMessage): void {
    if (this.soFar) return;
    this.soFar = { ...message, content: [], stopReason: "pending" };
    this.run.push({ type: "start", partial: this.soFar });
  }

  private end(terminal: TerminalEvent): void {
    if (this.state === "ended") return;
    this.state = "ended";
    try {
      this.lifetime.unsubscribe();
    } catch {
      // The outcome is known, and a source whose teardown throws must not keep it from the subscribers.
    }
    this.run.push(terminal);
    this.run.push(() => this.onResult(messageOf(terminal)));
    this.run.end();
  }
}
