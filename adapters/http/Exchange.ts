import { send as sendOnPlatform } from "#send";
import type { Unsubscribable } from "rxjs";
import { describeError, FailureError } from "../../lib/failure.js";
import type { ProviderResponse, StreamOptions, WhenReady } from "../../lib/request.js";
import { isPromiseLike } from "../../lib/whenReady.js";
import type { HttpConnection, HttpRequest, HttpSink } from "./Send.js";
import { send as sendWithFetch } from "./sendWithFetch.js";
import { DEFAULT_IDLE_TIMEOUT_MS, Watchdog } from "./Watchdog.js";

/** The wait for what may follow a response that could be complete, such as its usage. */
const LINGER_MS = 1300;
/** The wait for the end of a complete response, which lets its connection be used again. */
const DRAIN_MS = 250;
/** One read from a socket. Pausing for less would make the HTTP parser go over the rest of that read again. */
const MAX_HELD_BYTES = 64 * 1024;

/** Reads one response. Any method may throw, which ends the exchange with that error. */
export interface ResponseConsumer {
  /** The body waits for a Promise that this returns. */
  readHead(response: ProviderResponse): unknown;
  /** Says whether the chunk moved the response on, which keep-alives after its stop reason do not. */
  readChunk(chunk: Uint8Array): boolean;
  /** No more will come; `fault` is why, if the connection broke. It throws unless the response is complete. */
  readEnd(fault?: FailureError): void;
  /** Whether what has come could be all, so that a short silence is the end rather than a stall. */
  readonly mayEnd: boolean;
  /** Whether the response was read to its proper end. */
  readonly isComplete: boolean;
}

/** Sends one request, and feeds its response to `consumer` as fast as `whenReady` allows. Unsubscribing hangs up. */
export class Exchange implements HttpSink, Unsubscribable {
  private readonly watchdog = new Watchdog();
  private readonly host: string;
  private readonly idleTimeoutMs: number;
  private connection: HttpConnection | undefined;
  /** What arrived while the consumer was not ready. */
  private held: { readonly chunks: Uint8Array[]; bytes: number; end?: () => void } | undefined;
  private lingering = false;
  private hasEnded = false;
  private closed = false;

  constructor(
    request: HttpRequest,
    options: StreamOptions,
    private readonly consumer: ResponseConsumer,
    private readonly whenReady: WhenReady,
    private readonly onFailure: (error: unknown) => void,
  ) {
    this.host = request.url.host;
    this.idleTimeoutMs = options.idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS;
    this.connection = (options.fetch ? sendWithFetch : sendOnPlatform)(request, this, options);
    if (!this.closed) this.watchForSilence();
  }

  unsubscribe(): void {
    if (this.closed) return;
    this.closed = true;
    if (this.hasEnded || !this.consumer.isComplete) return this.hangUp();
    this.connection?.release?.();
    this.watchdog.watch(DRAIN_MS, () => this.hangUp());
  }

  onHead(response: ProviderResponse): void {
    if (this.closed) return;
    try {
      this.holdUntil(this.consumer.readHead(response));
      this.noteProgress(true);
    } catch (error) {
      this.fail(error);
    }
  }

  onChunk(chunk: Uint8Array): void {
    if (this.closed) return;
    try {
      if (!this.held) this.holdUntil(this.whenReady());
      if (!this.held) return this.noteProgress(this.consumer.readChunk(chunk));
      this.held.chunks.push(chunk);
      if ((this.held.bytes += chunk.length) >= MAX_HELD_BYTES) this.connection?.pause();
    } catch (error) {
      this.fail(error);
    }
  }

  onEnd(): void {
    this.connection = undefined;
    this.end();
  }

  onError(error: unknown): void {
    this.end(new FailureError("network", `The connection to ${this.host} failed: ${describeError(error)}`));
  }

  private end(fault?: FailureError): void {
    this.hasEnded = true;
    if (this.closed) return this.hangUp();
    if (this.held) return void (this.held.end ??= () => this.end(fault));
    try {
      this.consumer.readEnd(fault);
      this.unsubscribe();
    } catch (error) {
      this.fail(error);
    }
  }

  private noteProgress(hasMoved: boolean): void {
    if (this.closed) return;
    if (hasMoved) this.watchdog.feed();
    if (this.lingering === this.consumer.mayEnd) return;
    this.lingering = !this.lingering;
    this.watchForSilence();
  }

  private watchForSilence(): void {
    const { host, idleTimeoutMs, lingering, watchdog } = this;
    watchdog.watch(lingering ? Math.min(LINGER_MS, idleTimeoutMs || Infinity) : idleTimeoutMs, () => {
      // Time spent waiting for the consumer is not the server's silence.
      if (this.held) watchdog.feed();
      else if (lingering) this.end();
      else this.fail(new FailureError("timeout", `The request timed out: ${host} was silent for ${idleTimeoutMs} ms.`));
    });
  }

  private holdUntil(ready: unknown): void {
    if (!isPromiseLike(ready)) return;
    this.held = { chunks: [], bytes: 0 };
    Promise.resolve(ready)
      .then(() => this.readHeld())
      .catch((error: unknown) => this.fail(error));
  }

  private readHeld(): void {
    const { chunks, end } = this.held!;
    this.held = undefined;
    this.watchdog.feed();
    for (const chunk of chunks) if (!this.closed) this.noteProgress(this.consumer.readChunk(chunk));
    if (end) end();
    else this.connection?.resume();
  }

  private fail(error: unknown): void {
    if (this.closed) return;
    this.unsubscribe();
    this.onFailure(error);
  }

  private hangUp(): void {
    const { connection } = this;
    this.connection = undefined;
    this.watchdog.stop();
    connection?.abort();
  }
}
