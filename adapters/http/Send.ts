import type { ProviderResponse, StreamOptions } from "../../lib/request.js";

/** A POST as it will be sent. Header names are in lower case. */
export interface HttpRequest {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Receives a response, with its body already decompressed. No method throws. */
export interface HttpSink {
  onHead(response: ProviderResponse): void;
  onChunk(chunk: Uint8Array): void;
  onEnd(): void;
  onError(error: unknown): void;
}

/** A request in flight. A few chunks may still arrive after `pause` or `abort`. */
export interface HttpConnection {
  pause(): void;
  resume(): void;
  abort(): void;
  /** The response is complete, so the connection is about to be free. */
  release?(): void;
}

/** All that differs between platforms. It follows no redirect, since that could carry a key to another origin. */
export type Send = (request: HttpRequest, sink: HttpSink, options: StreamOptions) => HttpConnection;
