import { describeError, FailureError, failureOf } from "./failure.js";
import { isJsonObject } from "./json.js";
import type { AssistantMessage, DoneReason, ToolCall } from "./messages.js";

interface BlockEventOf<TType extends string> {
  readonly type: TType;
  /** The block's place in `partial.content`. Blocks may interleave. */
  readonly contentIndex: number;
  /** The message as of this event. It never changes afterwards. */
  readonly partial: AssistantMessage;
}

interface DeltaEventOf<TType extends string> extends BlockEventOf<TType> {
  readonly delta: string;
}

/** More text, thinking or argument JSON for one block. */
export type DeltaEvent = DeltaEventOf<"text_delta"> | DeltaEventOf<"thinking_delta"> | DeltaEventOf<"toolcall_delta">;

/** The nine events that open, extend and close blocks. */
export type BlockEvent =
  | BlockEventOf<"text_start">
  | BlockEventOf<"thinking_start">
  | BlockEventOf<"toolcall_start">
  | DeltaEvent
  | (BlockEventOf<"text_end"> & { readonly content: string })
  | (BlockEventOf<"thinking_end"> & { readonly content: string })
  | (BlockEventOf<"toolcall_end"> & { readonly toolCall: ToolCall });

/** A response failed or was aborted. `error` keeps the content so far. */
export interface FailedEvent {
  readonly type: "error";
  readonly reason: "error" | "aborted";
  readonly error: AssistantMessage;
}

/** The last event of every stream. */
export type TerminalEvent =
  { readonly type: "done"; readonly reason: DoneReason; readonly message: AssistantMessage } | FailedEvent;

/** Layer 1: the 12 events of one response. */
export type AssistantMessageEvent =
  { readonly type: "start"; readonly partial: AssistantMessage } | BlockEvent | TerminalEvent;

/** The type of the deltas of each type of block. */
export const DELTA_TYPES = { text: "text_delta", thinking: "thinking_delta", toolCall: "toolcall_delta" } as const;

/** Whether an event of any layer is one of layer 1's three deltas. */
export function isDeltaEvent(event: { readonly type: string }): event is DeltaEvent {
  return event.type === "text_delta" || event.type === "thinking_delta" || event.type === "toolcall_delta";
}

/** Whether an event of any layer is layer 1's `done` or `error`. */
export function isTerminalEvent(event: { readonly type: string }): event is TerminalEvent {
  return event.type === "done" || event.type === "error";
}

/** The message as of an event. */
export function messageOf(event: AssistantMessageEvent): AssistantMessage {
  return event.type === "done" ? event.message : event.type === "error" ? event.error : event.partial;
}

/** Whether a value from a hand-made source has the message that its type calls for. */
export function hasMessage(event: AssistantMessageEvent | undefined): boolean {
  return isJsonObject(event && messageOf(event));
}

/** The failure of a source that emits something other than these events. */
export function notAnEventError(): FailureError {
  return new FailureError("protocol", "The source emitted a value that is not an assistant message event.");
}

/** The event that ends `soFar` because `error` was thrown. */
export function failedEvent(soFar: AssistantMessage, error: unknown): FailedEvent {
  const failure = failureOf(error);
  const reason = failure.kind === "aborted" ? "aborted" : "error";
  return {
    type: "error",
    reason,
    error: { ...soFar, stopReason: reason, errorMessage: describeError(error), failure },
  };
}
