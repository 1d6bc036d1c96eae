import { catchError, concat, defer, EMPTY, map, of } from "rxjs";
import type { FailureError } from "../../lib/failure.js";
import type { SseEvent, SseReply } from "../sse/SseReply.js";
import { isFailureError } from "./isFailureError.js";
import { END_ID, type RunEnd } from "./protocol.js";
import type { RunIntent } from "./readRequest.js";
import type { RunStore } from "./RunStore.js";
import { toClientError, type ErrorReporter } from "./toClientEvents.js";

/** The one status at which an `EventSource` stops without an error. */
export const NOTHING_MORE: SseReply = { status: 204, read: () => of([endEvent()]) };

/** The answer to a command that was passed on. */
export const ACCEPTED: SseReply = { status: 200, read: () => of([endEvent()]) };

/** The reason is in the body too, since Nest's `@Sse` sends no status of ours. */
export function refusedReply(error: FailureError): SseReply {
  const { status = 0 } = error.failure;
  return { status: status >= 400 && status < 600 ? status : 500, read: () => of([endEvent(error)]) };
}

/** A `run` event with the id, then the frames that the client lacks, then `end`. */
export function runReply(store: RunStore, { runId, seen, idPrefix }: RunIntent, onError?: ErrorReporter): SseReply {
  return {
    status: 200,
    read: (whenReady) =>
      defer(() => {
        let position = seen;
        return concat(
          of([{ type: "run", id: `${idPrefix}${seen}`, data: JSON.stringify(runId) }]),
          store
            .follow(runId, seen, whenReady)
            .pipe(map((frames) => frames.map((data) => ({ id: `${idPrefix}${++position}`, data })))),
          of([endEvent()]),
        ).pipe(
          catchError((error: unknown) => {
            if (isFailureError(error)) return of([endEvent(error)]);
            // The store may recover, and a client that sees no `end` comes back.
            toClientError(error, onError);
            return EMPTY;
          }),
        );
      }),
  };
}

function endEvent(error?: FailureError): SseEvent {
  const end: RunEnd = { errorMessage: error?.message, failure: error?.failure };
  return { type: "end", id: END_ID, data: JSON.stringify(end) };
}
