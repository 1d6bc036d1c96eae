import type { EventSourceMessage } from "eventsource-parser";
import { Observable } from "rxjs";
import { describeError, FailureError } from "../../lib/failure.js";
import { tryParseJson } from "../../lib/json.js";
import { SseDecoder } from "../http/SseDecoder.js";
import { Watchdog } from "../http/Watchdog.js";
import { providerError } from "../provider/providerError.js";
import { HEARTBEAT_MS } from "../sse/SseReply.js";
import type { RunEnd } from "./protocol.js";
import { isFailureError } from "./isFailureError.js";

/** A restart or a gateway gives these; any other status would only come again. */
const PASSING_STATUSES = [408, 429, 502, 503, 504];
/** As much as a whole run may hold by default. */
const MAX_EVENT_LENGTH = 64 * 1024 * 1024;

type HeaderMap = Readonly<Record<string, string>>;

/** How a client reaches a run registry. */
export interface ConnectionOptions {
  /** A function is called for each request, so that a token can be renewed. */
  readonly headers?: HeaderMap | (() => HeaderMap | PromiseLike<HeaderMap>);
  /** As for `fetch`: `include` sends cookies to another origin. */
  readonly credentials?: RequestCredentials;
  /** Sends requests in place of the platform's `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** A connection that is silent for this long, heartbeats included, is taken for broken. 40 s by default. */
  readonly idleTimeoutMs?: number;
}

/** One request to a run registry. */
export interface RegistryRequest {
  readonly method: "GET" | "POST";
  readonly query: Record<string, string>;
  readonly headers?: HeaderMap;
  readonly body?: BodyInit;
}

/** The events of one reply. It completes at a good `end` event, and otherwise errors with a `FailureError`. */
export function requestEvents(
  url: string,
  { method, query, headers: ownHeaders, body }: RegistryRequest,
  options: ConnectionOptions,
): Observable<EventSourceMessage> {
  return new Observable((subscriber) => {
    const { fetch = globalThis.fetch, credentials, idleTimeoutMs = 2 * HEARTBEAT_MS + 10_000 } = options;
    const controller = new AbortController();
    const watchdog = new Watchdog();
    let end: RunEnd | undefined;
    const decoder = new SseDecoder((event) => {
      if (event.event === "end") end = tryParseJson(event.data) as RunEnd | undefined;
      else subscriber.next(event);
    }, MAX_EVENT_LENGTH);

    const read = async (): Promise<void> => {
      const headers = new Headers({ accept: "text/event-stream", ...ownHeaders });
      const given = typeof options.headers === "function" ? await options.headers() : options.headers;
      for (const [name, value] of Object.entries(given ?? {})) headers.set(name, value);
      const target = `${url}${url.includes("?") ? "&" : "?"}${new URLSearchParams(query)}`;
      const response = await fetch(target, { method, headers, body, credentials, signal: controller.signal });
      if (!response.headers.get("content-type")?.includes("text/event-stream")) throw await foreignError(response);
      const reader = response.body?.getReader();
      // A `fetch` that the caller wrote may ignore its signal.
      subscriber.add(() => void reader?.cancel().catch(() => undefined));
      for (let chunk; (chunk = (await reader?.read())?.value);) {
        watchdog.feed();
        decoder.push(chunk);
        // The end of the body is a moment away, and reading it keeps the connection for another request.
        if (end && !subscriber.closed) watchdog.watch(1000, finish);
      }
    };
    const finish = (fault?: unknown): void => {
      if (end?.failure) subscriber.error(new FailureError(end.failure.kind, end.errorMessage ?? "", end.failure));
      else if (end) subscriber.complete();
      else subscriber.error(isFailureError(fault) ? fault : connectionError(fault));
    };

    watchdog.watch(idleTimeoutMs, () => finish(`nothing came for ${idleTimeoutMs} ms`));
    read().then(() => finish("it closed before the end"), finish);
    return () => {
      watchdog.stop();
      controller.abort();
    };
  });
}

function connectionError(fault: unknown): FailureError {
  // A relative URL outside a browser, which no retry would mend.
  const isBadUrl = (fault as { cause?: { code?: unknown } } | undefined)?.cause?.code === "ERR_INVALID_URL";
  return new FailureError(
    isBadUrl ? "invalid_request" : "network",
    `The connection to the server failed: ${describeError(fault)}`,
  );
}

/** An answer that is not the registry's: the application's own refusal, a gateway's error or a login page. */
async function foreignError(response: Response): Promise<FailureError> {
  const { status, ok } = response;
  const headers = Object.fromEntries(response.headers);
  if (ok) return new FailureError("protocol", `The server sent ${headers["content-type"] ?? "nothing"}, not a run.`);
  const { message, failure } = providerError(await response.text(), { status, headers });
  return new FailureError(failure.kind, message, { ...failure, retryable: PASSING_STATUSES.includes(status) });
}
