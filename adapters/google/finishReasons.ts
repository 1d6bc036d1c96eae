import { FailureError, type FailureKind } from "../../lib/failure.js";
import type { DoneReason } from "../../lib/messages.js";

// https://ai.google.dev/api/generate-content#FinishReason
const FAILURE_KINDS: readonly (readonly [RegExp, FailureKind])[] = [
  [/SAFETY|RECITATION|PROHIBITED_CONTENT|BLOCKLIST|SPII|LANGUAGE|MODEL_ARMOR|ESCALATION/, "content_filter"],
  // The model slipped, and another sample usually succeeds.
  [/MALFORMED_|UNEXPECTED_TOOL_CALL/, "server"],
  [/MISSING_THOUGHT_SIGNATURE/, "invalid_request"],
  [/PUP_LIMITED_DISABLED/, "auth"],
];

/** How a response with this finish reason ends, or `undefined` if it has failed. */
export function doneReasonOf(finishReason: string): DoneReason | undefined {
  // Google says only STOP, MAX_TOKENS and CONTINUATION. The rest are from gateways and mock servers.
  if (/^(STOP|FUNCTION_CALL|TOOL_CALLS?|TOOL_USE|END_TURN)$/i.test(finishReason)) return "stop";
  return /^(MAX_TOKENS|CONTINUATION|LENGTH)$/i.test(finishReason) ? "length" : undefined;
}

/** The failure that any other finish reason stands for. */
export function finishError(finishReason: string, detail: string | undefined): FailureError {
  const kind = FAILURE_KINDS.find(([pattern]) => pattern.test(finishReason))?.[1] ?? "unknown";
  return new FailureError(kind, `The provider stopped the response (${finishReason})${detail ? `: ${detail}` : "."}`);
}

/** The failure of a prompt that never reached the model. */
export function blockedPromptError(blockReason: string, detail: string | undefined): FailureError {
  const message = `The provider blocked the prompt (${blockReason})${detail ? `: ${detail}` : "."}`;
  return new FailureError("content_filter", message);
}
