import { isTerminalEvent, messageOf, type AssistantMessageEvent } from "../../../lib/events.js";
import { hasFailed } from "../../../lib/messages.js";
import { ensure } from "./ProtocolViolation.js";
import { ResponseChecker } from "./ResponseChecker.js";

/** Checks layer 1. */
export class StreamChecker {
  private readonly response = new ResponseChecker();
  private state: "new" | "started" | "ended" = "new";

  next(event: AssistantMessageEvent): void {
    ensure(this.state !== "ended", "terminal", "it comes after the terminal event");
    ensure(messageOf(event)?.role === "assistant", "shape", "it carries no assistant message");
    if (event.type === "start") {
      ensure(this.state === "new", "start", "the stream has already started");
      this.state = "started";
      return this.response.start(event.partial);
    }
    ensure(this.state === "started" || event.type === "error", "start", "only an error may come before start");
    if (!isTerminalEvent(event)) return this.response.update(event);

    this.state = "ended";
    const message = messageOf(event);
    const agrees = event.reason === message.stopReason && hasFailed(message) === (event.type === "error");
    ensure(agrees, "terminal", `its reason is ${event.reason}, and its message's stopReason is ${message.stopReason}`);
    this.response.end(message);
  }

  complete(): void {
    ensure(this.state === "ended", "terminal", "there was no done or error event");
  }
}
