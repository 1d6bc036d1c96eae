import { Observable, Subject } from "rxjs";
import type { AssistantMessageEventStream } from "./AssistantMessageEventStream.js";
import { failedEvent, type AssistantMessageEvent } from "./events.js";
import { lazyStream } from "./lazyStream.js";
import { UNKNOWN_MODEL } from "./MessageDraft.js";
import type { AssistantMessage } from "./messages.js";
import type { ModelIdentity } from "./model.js";
import { SnapshotCopier } from "./SnapshotCopier.js";

/** A stream that its producer pushes events into. */
export interface PushableEventStream extends AssistantMessageEventStream {
  /** Adds an event. Those pushed before the first consumer are kept for it; those after the end are ignored. */
  push(event: AssistantMessageEvent): void;
  /** Ends the stream. If no terminal event was pushed, it ends with `result`, or as an error without one. */
  end(result?: AssistantMessage): void;
  /** Aborted when the last consumer leaves early, so that the producer can stop. */
  readonly signal: AbortSignal;
}

/** The `push` and `end` form of `lazyStream`. `model` names the message of a stream that fails before any event. */
export function createAssistantMessageEventStream(model: ModelIdentity = UNKNOWN_MODEL): PushableEventStream {
  const controller = new AbortController();
  const live$ = new Subject<AssistantMessageEvent>();
  let early: AssistantMessageEvent[] | undefined = [];

  const stream = lazyStream(model, (signal) => {
    signal.addEventListener("abort", () => controller.abort());
    return new Observable<AssistantMessageEvent>((subscriber) => {
      // A subscriber may push while it catches up; the loop then reaches those events too.
      for (const event of early!) subscriber.next(event);
      early = undefined;
      return live$.subscribe(subscriber);
    });
  });

  // Events that wait for a consumer must be copied now, before their producer goes on.
  const copier = new SnapshotCopier();
  let ended = false;
  const push = (event: AssistantMessageEvent): void => {
    if (ended) return;
    if (early) early.push(copier.copy(event));
    else live$.next(copier.copy(event));
  };
  const end = (result?: AssistantMessage): void => {
    if (result) push(terminalEventOf(result));
    ended = true;
    live$.complete();
  };
  return Object.assign(stream, { push, end, signal: controller.signal });
}

function terminalEventOf(message: AssistantMessage): AssistantMessageEvent {
  const reason = message.stopReason;
  if (reason === "pending") return failedEvent(message, new Error("The stream was ended with an unfinished message."));
  if (reason === "error" || reason === "aborted") return { type: "error", reason, error: message };
  return { type: "done", reason, message };
}
