import { FailureError, type FailureKind } from "../../lib/failure.js";
import type { DoneReason } from "../../lib/messages.js";

// Gateways often pass on the word of the vendor behind them. Whether a stop is for tools is decided by the content.
const FINISHED = /^(stop|stop_sequence|end|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call)$/i;
const CUT_SHORT = /^(length|model_length|max_(output_|completion_)?tokens|model_context_window_exceeded)$/i;
const FAILURES: readonly (readonly [RegExp, FailureKind])[] = [
  [/content_filter|refusal|safety|sensitive|recitation|prohibited|blocklist|guardrail/i, "content_filter"],
  [/^insufficient_system_resource$/i, "overloaded"],
  [/error$|^abort$/i, "server"],
];

/** What a `finish_reason`, or the reason for an incomplete response, means. Any not known to be harmless is thrown. */
export function toDoneReason(reason: string): DoneReason {
  if (FINISHED.test(reason)) return "stop";
  if (CUT_SHORT.test(reason)) return "length";
  const kind = FAILURES.find(([pattern]) => pattern.test(reason))?.[1] ?? "unknown";
  throw new FailureError(kind, `The provider stopped the response: ${reason}`);
}

/** The failure of a response in which the model declined to answer. */
export function refusalError(refusal: string): FailureError {
  return new FailureError("content_filter", `The model sent a refusal: ${refusal}`);
}

/** The failure of a response with a call that never said which tool it was for. */
export function namelessCallError(): FailureError {
  return new FailureError("protocol", "The provider sent a tool call without a name.");
}
