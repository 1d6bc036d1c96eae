import { FailureError } from "../../lib/failure.js";
import { isJsonObject, tryParseJson } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { hasFailed } from "../../lib/messages.js";
import type { ProviderResponse } from "../../lib/request.js";
import { stringifyParsed } from "../../lib/stringifyParsed.js";
import type { ResponseConsumer } from "../http/Exchange.js";
import { SseDecoder } from "../http/SseDecoder.js";
import { EventParser } from "./EventParser.js";
import { detailsIn, isError, labelIn, unreadable } from "./fields.js";
import type { FrameDecoder, ProviderAdapter, ProviderCall, ResponseReader } from "./ProviderAdapter.js";
import { providerError, visibleText } from "./providerError.js";

const MIB = 1024 * 1024;
const MAX_EVENT_MIB = 24;
/** Bounds all that a reader keeps beside the message, such as signatures and sources. */
const MAX_RESPONSE_MIB = 500;
const MAX_ERROR_BYTES = MIB;
const OPENING_TAG = "<".charCodeAt(0);

/** Decides what a response is (a stream, one JSON body, an error or something else) and hands it to the adapter. */
export class ResponseDecoder implements ResponseConsumer {
  private readonly reader: ResponseReader;
  private readonly parser = new EventParser();
  private response: ProviderResponse | undefined;
  private frames: FrameDecoder | undefined;
  /** The body, until its first event shows that it is a stream. Servers label bodies wrongly in both directions. */
  private body: Uint8Array[] | undefined = [];
  private bytes = 0;
  private bytesSinceEvent = 0;
  private isRefusal = false;
  /** The body's first visible byte. */
  private opening: number | undefined;
  private lastEvent: unknown;
  private endError: (() => FailureError) | undefined;

  constructor(
    private readonly adapter: ProviderAdapter,
    private readonly call: ProviderCall,
    private readonly builder: MessageBuilder,
  ) {
    this.reader = adapter.createReader(builder, call);
  }

  get mayEnd(): boolean {
    const isPage = this.body !== undefined && this.opening === OPENING_TAG;
    return this.isRefusal || isPage || this.reader.mayEnd === true;
  }

  get isComplete(): boolean {
    return this.builder.ended && !hasFailed(this.builder.message);
  }

  readHead(response: ProviderResponse): unknown {
    const { status, headers } = (this.response = response);
    this.isRefusal = status < 200 || status >= 300;
    if (!this.isRefusal) this.frames = this.createFrames(headers["content-type"] ?? "");
    return this.call.options.onResponse?.(response, this.call.model);
  }

  readChunk(chunk: Uint8Array): boolean {
    this.bytesSinceEvent += chunk.length;
    this.body?.push(chunk);
    this.opening ??= chunk.find(isVisibleAscii);
    if (this.isRefusal && this.bytesSinceEvent > MAX_ERROR_BYTES) throw this.refusal();
    if (this.bytesSinceEvent > MAX_EVENT_MIB * MIB) throw tooLarge(`${MAX_EVENT_MIB} MiB without a whole event`);
    if ((this.bytes += chunk.length) > MAX_RESPONSE_MIB * MIB) throw tooLarge(`${MAX_RESPONSE_MIB} MiB`);
    const atStopReason = this.reader.mayEnd && this.builder.message;
    this.frames?.push(chunk);
    return !atStopReason || this.builder.message !== atStopReason;
  }

  readEnd(fault?: FailureError): void {
    if (this.isRefusal) throw this.refusal();
    // After the stop reason, a broken connection has lost nothing of the answer.
    if (fault && !this.mayEnd) throw fault;
    this.endError = () => fault ?? endedEarly();
    this.frames?.end();
    if (this.body) this.readWhole(this.bodyText());
    this.readLast("eof");
  }

  /** Text that is not SSE is harmless to its decoder, so the label counts only where the frames are of another kind. */
  private createFrames(contentType: string): FrameDecoder | undefined {
    const { adapter } = this;
    if (!adapter.createDecoder) return new SseDecoder(({ data, event }) => this.readFrame(data, event));
    if (/\/(json|html|plain)/i.test(contentType)) return undefined;
    return adapter.createDecoder((data, name) => this.readFrame(data, name));
  }

  private readFrame(data: string, name: string | undefined): void {
    if (this.builder.ended) return;
    this.body = undefined;
    this.bytesSinceEvent = 0;
    const event = data === "[DONE]" ? undefined : this.parser.parse(data);
    if (isJsonObject(event)) this.reader.readEvent(event, name);
    if (name === "error") throw providerError(data);
    if (event === undefined) this.readNonJson(data.trim(), name);
    else this.builder.start();
    this.lastEvent = event;
  }

  private readNonJson(data: string, name: string | undefined): void {
    if (data === "[DONE]") return this.readLast(data);
    const isSse = this.frames instanceof SseDecoder;
    const mayBeContent = !isSse || name === undefined || name === "message" || this.adapter.eventNames?.test(name);
    if (data === "" || !mayBeContent) return;
    // A last event without its blank line was cut short, rather than corrupted.
    throw this.endError?.() ?? unreadable(`an event that is not valid JSON: ${data}`);
  }

  private readLast(cause: "[DONE]" | "eof"): void {
    if (this.builder.ended) return;
    this.checkLastWords();
    this.reader.readEnd?.(cause);
    if (!this.builder.ended) throw this.endError?.() ?? endedEarly();
  }

  /** Throws if the server said why it stopped, outside the SSE grammar or in a form that is not its API's. */
  private checkLastWords(): void {
    const strayText = this.frames instanceof SseDecoder ? this.frames.strayText : "";
    const stray = tryParseJson(strayText.replace(/^error: ?(.*)/, '{"error":$1}'));
    if (isJsonObject(stray) && isError(stray.error)) throw providerError(stray);
    const last = detailsIn(this.lastEvent);
    const hasWords = labelIn(last.message ?? last.msg ?? last.detail) && (last.type ?? "error") === "error";
    if (!hasWords || this.reader.mayEnd) return;
    const error = providerError(last);
    // The words may have been no error at all, which leaves an early end that is worth another try.
    throw error.failure.kind === "unknown" ? endedEarly(` ${error.message}`) : error;
  }

  private readWhole(text: string): void {
    const body = tryParseJson(text);
    if (Array.isArray(body) && body.length > 0 && body.every(isJsonObject)) {
      for (const event of body) if (!this.builder.ended) this.reader.readEvent(event, undefined);
      return;
    }
    if (isJsonObject(body)) {
      if (isError(body.error) && !body.id) throw providerError(body);
      this.reader.readWhole(body);
      if (this.builder.ended) return;
    }
    if (text.trim() === "") throw new FailureError("network", "The stream ended early: the response was empty.");
    if (/^\s*(:|event:|id:|retry:)/.test(text)) throw endedEarly();
    const type = this.response?.headers["content-type"] ?? "a body of no stated type";
    // JSON is written anew, since escapes would hide a key from redaction.
    const shown = visibleText(body === undefined ? text : stringifyParsed(body));
    throw new FailureError("protocol", `Expected a stream of events, but got ${type}: ${shown}`);
  }

  private refusal(): FailureError {
    const { status, headers } = this.response!;
    if (status >= 400) return providerError(this.bodyText(), this.response);
    // Browsers hide the status and target of a redirect.
    const redirect = status ? `HTTP ${status}, a redirect to ${headers.location ?? "nowhere"}` : "a redirect";
    const message = `The server answered with ${redirect}. It was not followed, to keep the key safe: correct baseUrl.`;
    return new FailureError("invalid_request", message, { status: status || undefined });
  }

  private bodyText(): string {
    const decoder = new TextDecoder();
    return this.body!.map((chunk) => decoder.decode(chunk, { stream: true })).join("");
  }
}

function isVisibleAscii(byte: number): boolean {
  return byte > 0x20 && byte < 0x7f;
}

function tooLarge(limit: string): FailureError {
  return new FailureError("protocol", `The response is too large: over ${limit}.`);
}

function endedEarly(sequel = ""): FailureError {
  return new FailureError("network", `The stream ended early, before the response was complete.${sequel}`);
}
