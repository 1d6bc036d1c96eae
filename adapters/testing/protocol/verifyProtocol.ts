import { defer, tap, type MonoTypeOperatorFunction } from "rxjs";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { describeError } from "../../../lib/failure.js";
import { checkLayer, isEvent, layerOf, type Layer } from "../layers.js";
import { AgentChecker } from "./AgentChecker.js";
import { Breach, ensure, ProtocolViolation } from "./ProtocolViolation.js";
import { SessionChecker } from "./SessionChecker.js";
import { StreamChecker } from "./StreamChecker.js";

const CHECKERS = { stream: StreamChecker, agent: AgentChecker, session: SessionChecker };

/**
 * Passes events through, and errors with a `ProtocolViolation` at the first that breaks the laws of their layer.
 * Completing too soon, or erroring, is a violation too; being unsubscribed from is not.
 *
 * It must see a stream from its first event. Without `layer`, the events decide.
 *
 * @example
 * const events = await lastValueFrom(myStream(model, context).pipe(verifyProtocol(), toArray()));
 */
export function verifyProtocol<T extends AnyEvent>(layer?: Layer): MonoTypeOperatorFunction<T> {
  return (source) =>
    defer(() => {
      const verifier = new Verifier(layer);
      return source.pipe(
        tap({
          next: (event) => verifier.next(event),
          error: (error: unknown) => verifier.error(error),
          complete: () => verifier.complete(),
        }),
      );
    });
}

/** `verifyProtocol` for the events of a stream that has completed. */
export function findViolation(events: Iterable<unknown>, layer?: Layer): ProtocolViolation | undefined {
  const verifier = new Verifier(layer);
  try {
    for (const event of events) verifier.next(event);
    verifier.complete();
  } catch (violation) {
    if (violation instanceof ProtocolViolation) return violation;
    throw violation;
  }
}

class Verifier {
  private checker: { next(event: never): void; complete(): void } | undefined;
  /** Layers 2 and 3 look alike until a session's own event or field comes, so the events till then are kept. */
  private undecided: AnyEvent[] | undefined;
  private index = 0;

  constructor(private layer: Layer | undefined) {
    if (layer !== undefined) checkLayer(layer);
    this.checker = layer && new CHECKERS[layer]();
  }

  next(event: unknown): void {
    try {
      ensure(isEvent(event), "shape", "it is not an event");
      this.inferLayer(event);
      const own = layerOf(event);
      const belongs = own === this.layer || (own === "agent" && this.layer === "session");
      ensure(belongs, "shape", `it is not an event of the ${this.layer} layer`);
      this.checker!.next(event as never);
    } catch (error) {
      throw this.violation(`Event ${this.index} (${(event as AnyEvent | undefined)?.type})`, error);
    }
    this.index++;
  }

  error(cause: unknown): void {
    if (cause instanceof ProtocolViolation) return;
    const breach = new Breach("no-error", `it errored, but errors must be values: ${describeError(cause)}`);
    throw this.violation("The stream", breach, { cause });
  }

  complete(): void {
    try {
      ensure(this.checker, "terminal", "there were no events");
      this.checker.complete();
    } catch (error) {
      throw this.violation("The end of the stream", error);
    }
  }

  private inferLayer(event: AnyEvent): void {
    if (!this.layer) {
      // Only a session has anything before `agent_start`.
      this.layer = layerOf(event) === "stream" ? "stream" : event.type === "agent_start" ? "agent" : "session";
      this.checker = new CHECKERS[this.layer]();
      if (this.layer === "agent") this.undecided = [];
    }
    if (!this.undecided) return;
    if (layerOf(event) !== "session" && !("willRetry" in event)) return void this.undecided.push(event);
    this.layer = "session";
    this.checker = new SessionChecker();
    for (const earlier of this.undecided) this.checker.next(earlier as never);
    this.undecided = undefined;
  }

  private violation(where: string, error: unknown, options?: ErrorOptions): ProtocolViolation {
    // A checker trips over an event that lacks a field.
    const { rule, message } =
      error instanceof Breach ? error : new Breach("shape", `it is malformed: ${describeError(error)}`);
    return new ProtocolViolation(rule, this.index, `${where} breaks the rule "${rule}": ${message}.`, options);
  }
}
