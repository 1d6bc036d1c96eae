import { interval, map, Observable } from "rxjs";
import type { WhenReady } from "../../lib/request.js";

/** Well within the minute after which proxies and load balancers drop a silent connection. */
export const HEARTBEAT_MS = 15_000;

/** One server-sent event. It has the shape of Nest's `MessageEvent`, and `data` is one line of JSON. */
export interface SseEvent {
  readonly type?: string;
  readonly id?: string;
  readonly data: string;
  readonly retry?: number;
}

/** An answer to an HTTP request, for `toSseResponse`, `writeSse` or `toMessageEvents` to send. */
export interface SseReply {
  readonly status: number;
  /** The events, in batches. A source that can wait asks `whenReady` after each. */
  read(whenReady: WhenReady): Observable<readonly SseEvent[]>;
}

/** `no-transform` and `x-accel-buffering` keep compression middleware and nginx from holding events back. */
export const SSE_HEADERS: Readonly<Record<string, string>> = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
  "x-content-type-options": "nosniff",
};

/**
 * A reply with one JSON event for each value, as AG-UI clients and `useChat` expect of the bridges.
 * It cannot be resumed, and a disconnect unsubscribes. Serve our own events with `createRunRegistry`.
 *
 * @example
 * return toSseResponse(jsonEvents(run.pipe(toUiMessageChunks())));
 */
export function jsonEvents(values: Observable<object>): SseReply {
  return { status: 200, read: () => values.pipe(map((value) => [{ data: JSON.stringify(value) }])) };
}

/** A reply's batches, with an empty one for each heartbeat. */
export function readWithHeartbeats(reply: SseReply, whenReady: WhenReady): Observable<readonly SseEvent[]> {
  return new Observable((subscriber) => {
    subscriber.add(interval(HEARTBEAT_MS).subscribe(() => whenReady() ?? subscriber.next([])));
    reply.read(whenReady).subscribe(subscriber);
  });
}

/** A batch as text. The optional spaces are left out, since they would be a tenth of a typical event. */
export function formatBatch(events: readonly SseEvent[]): string {
  let text = "";
  for (const { type, id, data } of events) {
    text += `${type ? `event:${type}\n` : ""}${id ? `id:${id}\n` : ""}data:${data}\n\n`;
  }
  return text || ":\n\n";
}
