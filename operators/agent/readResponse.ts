import { Observable } from "rxjs";
import {
  failedEvent,
  isTerminalEvent,
  hasMessage,
  messageOf,
  notAnEventError,
  type AssistantMessageEvent,
  type TerminalEvent,
} from "../../lib/events.js";
import { abortedError } from "../../lib/failure.js";
import { isJsonObject } from "../../lib/json.js";
import { emptyMessage } from "../../lib/MessageDraft.js";
import { hasFailed, type AssistantMessage } from "../../lib/messages.js";
import type { ModelIdentity } from "../../lib/model.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";
import { firstOf, type AgentRun, type Task } from "./AgentRun.js";

/** Where a run gets its responses. */
export interface Responder {
  /** Names the message of a response that fails before its first event. */
  readonly model: ModelIdentity;
  /** Prepares the next request, and gives its events. */
  request(): Task<Observable<AssistantMessageEvent>>;
}

/**
 * Emits `message_start` and the updates of one response, and gives its final message.
 * Whatever goes wrong, from preparing the request onwards, is told by that message.
 */
export function* readResponse(run: AgentRun, responder: Responder, prepare: () => Task): Task<AssistantMessage> {
  let soFar: AssistantMessage | undefined;

  const advance = (message: AssistantMessage): void => {
    const isFirst = !soFar;
    soFar = message;
    if (isFirst) run.emit({ type: "message_start", message });
  };
  const read = (events$: Observable<AssistantMessageEvent>) =>
    new Observable<TerminalEvent>((subscriber) =>
      subscribeWithin(subscriber, events$, {
        next: (event) => {
          if (!hasMessage(event)) {
            subscriber.error(notAnEventError());
          } else if (isTerminalEvent(event)) {
            subscriber.next(event);
          } else {
            const message = event.partial;
            advance(message);
            if (event.type !== "start") run.emit({ type: "message_update", message, assistantMessageEvent: event });
          }
        },
        error: (error: unknown) => subscriber.error(error),
        // Adapters report an early end themselves, so this is the application cutting the stream short.
        complete: () => subscriber.error(abortedError()),
      }),
    );

  let message: AssistantMessage;
  try {
    yield* prepare();
    const events$ = yield* responder.request();
    message = finalMessageOf(yield* firstOf(run.untilAborted(read(events$))));
  } catch (error) {
    message = failedEvent(soFar ?? emptyMessage(responder.model), run.aborted ? abortedError() : error).error;
  }
  advance(message);
  return message;
}

// The rest of the loop acts on this message, so a hand-made source is not taken at its word.
function finalMessageOf(event: TerminalEvent): AssistantMessage {
  const message = messageOf(event);
  if (!Array.isArray(message.content) || !message.content.every(isJsonObject)) throw notAnEventError();
  return event.type === "error" && !hasFailed(message) ? { ...message, stopReason: event.reason } : message;
}
