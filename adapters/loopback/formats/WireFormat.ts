import type { FailureError } from "../../../lib/failure.js";
import type { JsonObject } from "../../../lib/json.js";
import type { DoneReason, TokenCounts } from "../../../lib/messages.js";
import type { FailureWording, PlannedBlock } from "../../testing/planReply.js";

/** One event as its vendor documents it. A string is sent as it is, so it can be `[DONE]` or broken JSON. */
export type WireEvent = JsonObject | string;

/** What an encoder knows of a reply before its first step. */
export interface ReplyHeader {
  /** Makes the ids of this reply differ from those of others. */
  readonly serial: number;
  readonly modelId: string;
  readonly usage: TokenCounts;
}

/** Why a reply ends, short of an error. */
type Finish = DoneReason | "filtered";

/** Gives the vendor's events for each step of one reply. */
export interface ReplyEncoder {
  start(): WireEvent[];
  open(block: PlannedBlock): WireEvent[];
  delta(block: PlannedBlock, delta: string): WireEvent[];
  close(block: PlannedBlock): WireEvent[];
  finish(reason: Finish): WireEvent[];
  /** An error after the stream has started. */
  fail(error: FailureError): WireEvent[];
}

/** The server's side of one API. */
export interface WireFormat {
  /** What follows the host in a model's `baseUrl`. */
  readonly basePath: string;
  /** Matches the API's path. Its group, if any, is the model's id. */
  readonly route: RegExp;
  readonly contentType: string;
  /** Where the vendor's failures differ from the usual ones. */
  readonly wording: Partial<FailureWording>;
  createEncoder(header: ReplyHeader): ReplyEncoder;
  frame(event: WireEvent): string | Uint8Array;
  /** An error in place of a stream. */
  refuse(error: FailureError, status: number): { readonly body: JsonObject; readonly headers?: Record<string, string> };
}

/** The signature of thinking whose script gives none. Vendors always send one, in base64. */
export const DEFAULT_SIGNATURE = "bG9vcGJhY2s=";

/** The `created` time of every reply, in seconds. */
export const CREATED = 1_750_000_000;

/** Tokens in the prompt, cached or not. */
export function promptTokens({ input, cacheRead, cacheWrite }: TokenCounts): number {
  return input + cacheRead + cacheWrite;
}
