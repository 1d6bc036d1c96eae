import type { Failure } from "./failure.js";
import type { JsonObject } from "./json.js";

/** A source that the model cited for a text block. */
export interface Citation {
  readonly url?: string;
  readonly title?: string;
  readonly citedText?: string;
  /** The citation as the provider sent it. */
  readonly raw: unknown;
}

/** Text from the user, the model or a tool. */
export interface TextContent {
  readonly type: "text";
  readonly text: string;
  /** Opaque; returned only to the model that made it. */
  readonly textSignature?: string;
  readonly citations?: readonly Citation[];
}

/** The model's reasoning, or the provider's summary of it. */
export interface ThinkingContent {
  readonly type: "thinking";
  readonly thinking: string;
  /** Opaque; returned only to the model that made it. */
  readonly thinkingSignature?: string;
  /** The provider withheld the text; its encrypted form is in `thinkingSignature`. */
  readonly redacted?: boolean;
}

/** An image, as base64. */
export interface ImageContent {
  readonly type: "image";
  readonly data: string;
  readonly mimeType: string;
}

/** The model's request that the client run a tool. */
export interface ToolCall {
  readonly type: "toolCall";
  readonly id: string;
  readonly name: string;
  /** Always an object. Until `toolcall_end` it is a preview of the text so far. */
  readonly arguments: JsonObject;
  /** Why the arguments cannot be trusted. A call that has this is never run. */
  readonly argumentsError?: string;
  /** The text that the model wrote, kept when there is an `argumentsError`. */
  readonly argumentsText?: string;
  /** Opaque; returned only to the model that made it. */
  readonly thoughtSignature?: string;
}

/** One block of an assistant message. */
export type AssistantContent = TextContent | ThinkingContent | ToolCall;

/** Something that only its provider understands, such as a search that it ran. It is sent back to that provider alone. */
export interface ProviderBlock {
  /** How many blocks of `content` came before it. */
  readonly position: number;
  readonly data: unknown;
}

/** Token counts. `input` excludes both cache counts, and `output` includes `reasoning`. */
export interface TokenCounts {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour. */
  readonly cacheWrite1h?: number;
  readonly reasoning?: number;
}

/** Tokens used, and their price in US dollars. The price is zero for a model without `cost`. */
export interface Usage extends TokenCounts {
  readonly totalTokens: number;
  readonly cost: {
    readonly input: number;
    readonly output: number;
    readonly cacheRead: number;
    readonly cacheWrite: number;
    readonly total: number;
  };
}

/** Why a response finished normally. */
export type DoneReason = "stop" | "length" | "toolUse";

/** Why a response finished; `pending` while it streams. */
export type StopReason = "pending" | DoneReason | "error" | "aborted";

/** What the user said. */
export interface UserMessage {
  readonly role: "user";
  readonly content: string | readonly (TextContent | ImageContent)[];
  readonly timestamp?: number;
}

/** A model's response: whole, failed, or as far as it has streamed. */
export interface AssistantMessage {
  readonly role: "assistant";
  readonly content: readonly AssistantContent[];
  readonly api: string;
  readonly provider: string;
  readonly model: string;
  readonly usage: Usage;
  readonly stopReason: StopReason;
  readonly timestamp: number;
  readonly responseId?: string;
  /** The model that the provider says answered. */
  readonly responseModel?: string;
  /** The stop reason in the provider's own words. */
  readonly rawStopReason?: string;
  /** The provider paused a long turn, and goes on if this message is sent back. */
  readonly paused?: boolean;
  readonly providerBlocks?: readonly ProviderBlock[];
  readonly errorMessage?: string;
  readonly failure?: Failure;
}

/** The answer to one tool call. */
export interface ToolResultMessage<TDetails = unknown> {
  readonly role: "toolResult";
  readonly toolCallId: string;
  readonly toolName: string;
  readonly content: readonly (TextContent | ImageContent)[];
  /** For the application; never sent to the model. */
  readonly details?: TDetails;
  readonly isError: boolean;
  readonly timestamp?: number;
}

/** A message that a model can read. */
export type Message = UserMessage | AssistantMessage | ToolResultMessage;

/** The text blocks of a message, joined with nothing between. */
export function textOf(message: Pick<Message, "content">): string {
  if (typeof message.content === "string") return message.content;
  let text = "";
  for (const block of message.content) if (block.type === "text") text += block.text;
  return text;
}

/** The tool calls of a message, in order. */
export function toolCallsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}

/** Whether a response ended in an error or an abort. */
export function hasFailed(message: AssistantMessage): boolean {
  return message.stopReason === "error" || message.stopReason === "aborted";
}
