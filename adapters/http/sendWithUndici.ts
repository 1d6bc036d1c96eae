import type { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { defaultDispatcher } from "./routeWithUndici.js";
import { Lease } from "./Lease.js";
import type { HttpConnection, HttpSink, Send } from "./Send.js";

const DECOMPRESSORS = new Map<string | undefined, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** Sends through undici's `dispatch`, which hands over each chunk synchronously, with no stream or Promise between. */
export const send: Send = ({ url, headers: given, body }, sink, options) => {
  // undici sends none of its own, and firewalls often refuse a request without one.
  const headers = { "user-agent": "rx-assistant", ...given };
  const dispatcher = (options.dispatcher as Dispatcher | undefined) ?? defaultDispatcher(url.hostname);
  const { origin } = url;
  const lease = new Lease(origin);
  const handler = new ResponseHandler(sink, lease);
  const path = url.pathname + url.search;
  lease.begin(() => {
    if (handler.aborted) return;
    try {
      // undici's own time-outs would cut off a model that thinks for five minutes.
      dispatcher.dispatch({ origin, path, method: "POST", headers, body, headersTimeout: 0, bodyTimeout: 0 }, handler);
    } catch (error) {
      sink.onError(error);
    }
  });
  return handler;
};

class ResponseHandler implements Dispatcher.DispatchHandler, HttpConnection {
  aborted = false;
  private controller: Dispatcher.DispatchController | undefined;
  private decompressor: Transform | undefined;

  constructor(
    private readonly sink: HttpSink,
    private readonly lease: Lease,
  ) {}

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.aborted) this.abort();
  }

  onResponseStart(
    controller: Dispatcher.DispatchController,
    status: number,
    fields: NodeJS.Dict<string | string[]>,
  ): void {
    if (status < 200) return;
    const headers: Record<string, string> = {};
    for (const name in fields) headers[name] = String(fields[name]);
    this.decompressor = DECOMPRESSORS.get(headers["content-encoding"]?.toLowerCase())?.()
      .on("data", (chunk: Buffer) => this.sink.onChunk(chunk))
      .on("drain", () => controller.resume())
      .on("end", () => this.sink.onEnd())
      .on("error", (error) => this.sink.onError(error));
    this.sink.onHead({ status, headers });
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.decompressor) this.sink.onChunk(chunk);
    else if (!this.decompressor.write(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    this.lease.end();
    if (this.decompressor) this.decompressor.end();
    else this.sink.onEnd();
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.lease.end();
    // What was received before the fault is still passed on.
    if (this.decompressor) this.decompressor.write("", () => this.sink.onError(error));
    else this.sink.onError(error);
  }

  pause(): void {
    (this.decompressor ?? this.controller)?.pause();
  }

  resume(): void {
    (this.decompressor ?? this.controller)?.resume();
  }

  release(): void {
    this.lease.offer();
  }

  abort(): void {
    this.aborted = true;
    this.decompressor?.destroy();
    this.controller?.abort(new Error("The request was aborted."));
  }
}
