import type { Failure, FailureKind } from "../../lib/failure.js";
import type { JsonObject } from "../../lib/json.js";
import type { StopReason, TextContent, ThinkingContent, TokenCounts, ToolCall } from "../../lib/messages.js";

/** A content block in a script. A string is a text block, and a tool call may leave out its id. */
export type ScriptedBlock =
  | string
  | ((TextContent | ThinkingContent | (Partial<ToolCall> & Pick<ToolCall, "type" | "name">)) & {
      /** The exact deltas to send, in place of the block's content cut into chunks. */
      readonly deltas?: readonly string[];
    });

/** A reply's content: one block, or several. */
export type ScriptedContent = ScriptedBlock | readonly ScriptedBlock[];

/** How replies are cut up and timed. A reply's own settings go over those of its provider. */
export interface Pacing {
  /** The characters in each delta. 4 by default. */
  readonly chunkSize?: number;
  /** The wait between events. By default there is none. */
  readonly intervalMs?: number;
  /** The wait before the first event. By default there is none. */
  readonly delayMs?: number;
}

/** A reply in full. An `AssistantMessage` is one. */
export interface ScriptedReply extends Pacing {
  /** Without this, a failure or a stall comes before `start`. */
  readonly content?: ScriptedContent;
  /** By default the content decides between `stop` and `toolUse`. */
  readonly stopReason?: StopReason;
  /** By default, a token for every four characters. */
  readonly usage?: Partial<TokenCounts>;
  /** Opens all blocks at once, and sends their deltas in turn. */
  readonly interleave?: boolean;
  /** Ends the reply with this failure. */
  readonly failure?: Partial<Failure> & Pick<Failure, "kind">;
  readonly errorMessage?: string;
  /** Goes silent instead of ending. */
  readonly stall?: boolean;
  /** Fails or stalls after this many deltas, rather than after the last. */
  readonly afterDeltas?: number;
}

/** What a scripted model says to one request. */
export type ScriptedResponse = ScriptedContent | ScriptedReply | Error;

/** Makes the response to a request. */
export type Responder<TRequest, TResponse> = (request: TRequest) => TResponse | PromiseLike<TResponse>;

/** A response for each request in turn, or one function that answers them all. */
export type Script<TRequest, TResponse = ScriptedResponse> =
  readonly (TResponse | Responder<TRequest, TResponse>)[] | Responder<TRequest, TResponse>;

/** A text block that arrives as exactly these deltas. */
export function text(...deltas: string[]): ScriptedBlock {
  return { type: "text", text: deltas.join(""), deltas };
}

/** A thinking block. */
export function thinking(thinking: string, thinkingSignature?: string): ScriptedBlock {
  return { type: "thinking", thinking, ...(thinkingSignature && { thinkingSignature }) };
}

/** A tool call. Arguments given as a string are sent as they are, so they may be broken JSON. */
export function toolCall(name: string, args: JsonObject | string = {}, id?: string): ScriptedBlock {
  return { type: "toolCall", id, name, ...(typeof args === "string" ? { deltas: [args] } : { arguments: args }) };
}

/** A failure: before `start`, or after `content` if that is given. */
export function failure(
  kind: FailureKind,
  details: Partial<Omit<Failure, "kind">> & Pick<ScriptedReply, "errorMessage" | "content" | "afterDeltas"> = {},
): ScriptedReply {
  const { retryable, status, retryAfterMs, ...reply } = details;
  return { ...reply, failure: { kind, retryable, status, retryAfterMs } };
}

/** A 429 that asks the client to wait. */
export function rateLimit(retryAfterMs?: number): ScriptedReply {
  return failure("rate_limit", { retryAfterMs });
}

/** A refusal because the prompt does not fit the model's context window. */
export function overflow(): ScriptedReply {
  return failure("context_overflow");
}

/** A connection that breaks after this many deltas of `content`. */
export function cutAfter(deltas: number, content: ScriptedContent): ScriptedReply {
  return failure("network", { content, afterDeltas: deltas });
}

/** Silence: before `start`, or after the last delta of `content` if that is given. */
export function stall(content?: ScriptedContent): ScriptedReply {
  return { content, stall: true };
}
