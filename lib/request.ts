import type { Message, TextContent } from "./messages.js";
import type { Model, ThinkingLevel } from "./model.js";
import type { Schema } from "./schema.js";

/** What a model is told about a tool. */
export interface Tool<TParameters extends Schema = Schema> {
  readonly name: string;
  readonly description: string;
  readonly parameters: TParameters;
}

/** Pi 1.x's way to change the prompt and tools within a transcript. Providers fold these into the request. */
export interface SystemMessage {
  readonly role: "system";
  readonly content: string | readonly TextContent[];
  readonly sections?: Readonly<Record<string, string | null>>;
  readonly toolsAdded?: readonly Tool[];
  readonly toolsRemoved?: readonly { readonly name: string }[];
  readonly timestamp?: number;
}

/** All that a model reads. It is never changed. */
export interface Context {
  readonly systemPrompt?: string;
  readonly messages: readonly (Message | SystemMessage)[];
  readonly tools?: readonly Tool[];
}

/** Whether the model may, must or must not call a tool, or which one it must call. */
export type ToolChoice = "auto" | "none" | "required" | { readonly type: "tool"; readonly name: string };

/** Asks for an answer that is one JSON value matching `schema`. */
export interface ResponseFormat {
  readonly schema: Schema;
  readonly name?: string;
  readonly description?: string;
  /** OpenAI's strict mode. By default it is on when the schema meets its rules. */
  readonly strict?: boolean;
}

/** Backpressure: returns `undefined` to go on at once, or a Promise to wait for. */
export type WhenReady = () => PromiseLike<unknown> | undefined;

/** The status and headers of a provider's response. Header names are in lower case. */
export interface ProviderResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
}

/** Credentials for signing Bedrock requests with SigV4. */
export interface AwsCredentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  /** By default, the region in the model's `baseUrl`. */
  readonly region?: string;
}

/** Options for one request. Unknown ones are ignored. */
export interface StreamOptions {
  /** By default, the environment variable of `model.provider`. A function is called for each attempt. */
  readonly apiKey?: string | (() => string | undefined | PromiseLike<string | undefined>);
  readonly awsCredentials?: AwsCredentials | (() => AwsCredentials | PromiseLike<AwsCredentials>);
  /** Aborting ends the stream with an `aborted` message. */
  readonly signal?: AbortSignal;
  /** Added over the model's headers. `null` removes one. */
  readonly headers?: Readonly<Record<string, string | null>>;
  readonly maxTokens?: number;
  readonly temperature?: number;
  readonly reasoning?: ThinkingLevel;
  readonly toolChoice?: ToolChoice;
  /** A schema, or a schema with a name and other settings. */
  readonly responseFormat?: ResponseFormat | Schema;
  /** How long the provider should cache the prompt. `short` by default. */
  readonly cacheRetention?: "none" | "short" | "long";
  /** Groups requests for providers that route their cache by a key. */
  readonly sessionId?: string;
  /** Retries before `start`. 2 by default. */
  readonly maxRetries?: number;
  /** The longest silence from the server. 10 minutes by default; 0 waits for ever. */
  readonly idleTimeoutMs?: number;
  /** Sees the request body, and may return another to send. */
  onPayload?(payload: unknown, model: Model): unknown;
  /** Sees each response before its body is read. */
  onResponse?(response: ProviderResponse, model: Model): unknown;
  /** Sends requests with this function, in place of the platform's transport. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** An undici `Dispatcher`, on Node. */
  readonly dispatcher?: { dispatch(options: never, handler: never): unknown };
  /** Asked between network chunks. */
  readonly whenReady?: WhenReady;
}
