import type { ServerResponse } from "node:http";
import { setImmediate, setTimeout } from "node:timers/promises";

/** A piece of a response body. */
export type Chunk = string | Uint8Array;

/** A response given byte for byte, for what a script cannot say. */
export interface RawResponse {
  /** 200 by default. */
  readonly status?: number;
  /** The content type is that of the API's stream unless it is given here. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Chunks are taken one at a time as the client reads, so there may be no end to them. */
  readonly body: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>;
  /** What follows the body: the proper end (the default), silence, or a broken connection. */
  readonly ending?: "end" | "stall" | "cut";
  /** The wait before the headers. */
  readonly delayMs?: number;
  /** The wait between chunks. */
  readonly intervalMs?: number;
  /** Sends each chunk in a socket write of its own, even with no wait between them. */
  readonly separateWrites?: boolean;
}

/** Sends a response no faster than the client reads it. `signal` is aborted when the connection closes. */
export async function sendRaw(
  response: ServerResponse,
  raw: RawResponse,
  signal: AbortSignal,
  onSent: (chunk: Chunk) => void,
): Promise<void> {
  const { body, delayMs, intervalMs, separateWrites } = raw;
  if (delayMs) await setTimeout(delayMs, undefined, { signal });
  for (const [name, value] of Object.entries(raw.headers ?? {})) response.setHeader(name, value);
  response.writeHead(raw.status ?? 200).flushHeaders();

  let isFirst = true;
  for await (const chunk of typeof body === "string" || ArrayBuffer.isView(body) ? [body] : body) {
    if (!isFirst && intervalMs) await setTimeout(intervalMs, undefined, { signal });
    else if (separateWrites) await setImmediate();
    isFirst = false;
    signal.throwIfAborted();
    onSent(chunk);
    if (!response.write(chunk)) await drained(response);
  }
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const resume = () => {
      response.off("drain", resume).off("close", resume);
      resolve();
    };
    response.on("drain", resume).on("close", resume);
  });
}
