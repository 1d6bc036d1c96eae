import { catchError, connect, defer, filter, map, mergeMap, pipe, startWith, take, tap } from "rxjs";
import type { Observable, OperatorFunction } from "rxjs";
import type { AgentEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { isTerminalEvent, type AssistantMessageEvent } from "../../lib/events.js";
import { FailureError } from "../../lib/failure.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { toAgentEvents } from "../../operators/toAgentEvents.js";
import { isAboutBlock } from "../wire/records.js";
import { ClientFilter } from "./ClientFilter.js";
import { isFailureError } from "./isFailureError.js";
import { settleRun } from "./settleRun.js";

/** Hears of an exception that the client is not shown. */
export type ErrorReporter = (error: unknown) => void;

/** The error as a client may see it. Any but a `FailureError` is reported here, and told there in general words. */
export function toClientError(error: unknown, onError: ErrorReporter = console.error): FailureError {
  if (isFailureError(error)) return error;
  try {
    onError(error);
  } catch {
    // The client must still be told.
  }
  return new FailureError("server", "The run failed on the server.", { status: 500, retryable: false });
}

/** Makes events of any layer one whole session run that is fit to leave the server. It never errors. */
export function toClientEvents(onError?: ErrorReporter): OperatorFunction<AnyEvent, AgentSessionEvent> {
  return pipe(
    tap(checkEvent),
    catchError((error: unknown) => {
      throw toClientError(error, onError);
    }),
    liftResponse(),
    settleRun(),
    (events) =>
      defer(() => {
        const clientFilter = new ClientFilter();
        return events.pipe(
          map((event) => clientFilter.filter(event)),
          filter((event) => event !== undefined),
        );
      }),
  );
}

function checkEvent(event: AnyEvent): void {
  const isWhole =
    event?.type === "message_update" ? event.message : event?.type && (!isAboutBlock(event) || event.partial);
  if (!isWhole) throw new TypeError("A run must be given as its events, before toText, toState or toWire.");
}

/** Applies `toAgentEvents` if the first event is of layer 1. */
function liftResponse(): OperatorFunction<AnyEvent, AgentEvent | AgentSessionEvent> {
  return connect((shared) =>
    shared.pipe(
      take(1),
      mergeMap((first) => {
        const events = shared.pipe(startWith(first));
        return first.type === "start" || isAboutBlock(first) || isTerminalEvent(first)
          ? (events as Observable<AssistantMessageEvent>).pipe(toAgentEvents())
          : (events as Observable<AgentEvent | AgentSessionEvent>);
      }),
    ),
  );
}
