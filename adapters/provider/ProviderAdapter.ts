import type { JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { Message } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import type { ResponseFormat, StreamOptions, Tool } from "../../lib/request.js";
import type { HttpRequest } from "../http/Send.js";

/** One call, in the form that adapters read: system messages are folded in, and every schema is JSON Schema. */
export interface ProviderCall {
  readonly model: Model;
  /** "" when there is none. */
  readonly systemPrompt: string;
  /** As the caller gave them. Adapters pass them through `repairHistory`. */
  readonly messages: readonly Message[];
  readonly tools: readonly Tool<JsonObject>[];
  readonly responseFormat: (ResponseFormat & { readonly schema: JsonObject }) | undefined;
  readonly options: StreamOptions;
}

/** A request without its credentials. */
export interface ProviderRequest {
  /** Follows the path of `model.baseUrl`, and may have a query. A query in `baseUrl` is kept. */
  readonly path: string;
  /** Names in lower case. The model's and the caller's headers go over these. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, with lone surrogates replaced. */
  readonly body: object;
}

export type { HttpRequest };

/** Turns one response into calls on a `MessageBuilder`. To fail, it throws, so that keys are kept out of the message. */
export interface ResponseReader {
  /** Reads one event, without changing it. `name` is the SSE `event:` field, or the frame's type. It calls `done` at the vendor's last event. */
  readEvent(event: JsonObject, name: string | undefined): void;
  /** Reads the API's non-streaming form, from a server that ignored the request to stream, and calls `done`. */
  readWhole(body: JsonObject): void;
  /**
   * True once the stop reason has come, for an API whose last event is optional or absent.
   * From then on, after about a second without an event, `readEnd` is called.
   */
  readonly mayEnd?: boolean;
  /** No more events will come. Unless this calls `done`, the response has ended early. */
  readEnd?(cause: "[DONE]" | "eof"): void;
}

/** Splits a response body that is not SSE into events. Both methods may throw a `FailureError`. */
export interface FrameDecoder {
  push(chunk: Uint8Array): void;
  /** The body has ended. */
  end(): void;
}

/** All that is particular to one API. The transport, retries, errors and laws are shared. */
export interface ProviderAdapter {
  /** Context to request. Pure; it may throw a `FailureError` for a caller's mistake. */
  buildRequest(call: ProviderCall): ProviderRequest;
  /** The headers that carry a key. It is not called when there is no key. */
  authHeaders(apiKey: string, call: ProviderCall): Record<string, string>;
  /**
   * Authorises a request that has no key some other way, or gives `undefined` if it has no means to.
   * `secrets` are kept out of error messages.
   */
  sign?(
    request: HttpRequest,
    call: ProviderCall,
  ): Promise<{ readonly headers: Record<string, string>; readonly secrets: readonly string[] } | undefined>;
  /** Vendor events to builder calls. */
  createReader(builder: MessageBuilder, call: ProviderCall): ResponseReader;
  /** The API's own SSE event names. Data under another name is skipped if it is not JSON. */
  readonly eventNames?: RegExp;
  /** For an API that does not speak SSE. `onEvent` takes a frame's JSON text and its type. */
  createDecoder?(onEvent: (data: string, name: string | undefined) => void): FrameDecoder;
}
