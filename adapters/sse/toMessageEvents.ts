import { defer, from, mergeMap, type Observable } from "rxjs";
import { readWithHeartbeats, type SseEvent, type SseReply } from "./SseReply.js";

/** The longest wait that timers allow, which is 24 days. */
const NEVER_MS = 2 ** 31 - 1;

/**
 * Sends a reply as the Observable that Nest's `@Sse` takes.
 *
 * Nest sets the status itself, so no 204 can stop an `EventSource`; the `end` event tells it never to reconnect.
 *
 * @example
 * \@Sse("chat", { method: RequestMethod.ALL })
 * chat(\@Req() req: Request) {
 *   return toMessageEvents(runs.handle(req, { start }));
 * }
 */
export function toMessageEvents(reply: SseReply | PromiseLike<SseReply>): Observable<SseEvent> {
  return defer(() => {
    let id: string | undefined;
    return from(Promise.resolve(reply)).pipe(
      mergeMap((resolved) => readWithHeartbeats(resolved, () => undefined)),
      mergeMap((events) => {
        id = events.at(-1)?.id ?? id;
        // Nest numbers an event that has no id, which would lose the client its place.
        if (events.length === 0) return [{ type: "heartbeat", id, data: "{}" }];
        return events.map((event) => (event.type === "end" ? { ...event, retry: NEVER_MS } : event));
      }),
    );
  });
}
