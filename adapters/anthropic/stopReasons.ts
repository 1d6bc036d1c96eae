import { FailureError, type FailureKind } from "../../lib/failure.js";
import { isJsonObject } from "../../lib/json.js";
import type { DoneReason } from "../../lib/messages.js";

// "stop", "tool_calls" and "length" are let through by gateways from the API behind them.
const FINISHED = ["end_turn", "stop_sequence", "tool_use", "pause_turn", "compaction", "stop", "tool_calls"];
const CUT_SHORT = ["max_tokens", "model_context_window_exceeded", "length"];

const FAILURES = new Map<string, [FailureKind, string]>([
  ["refusal", ["content_filter", "The model refused to answer"]],
  ["sensitive", ["content_filter", "A content filter stopped the response"]],
  ["content_filter", ["content_filter", "A content filter stopped the response"]],
  ["server_timeout", ["timeout", "The provider timed out"]],
  ["schema_enforcement_failed", ["server", "The response did not match its schema"]],
]);

/**
 * How a response ended. Throws for a reason that is not known to be a success.
 *
 * @see https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons
 */
export function toDoneReason(stopReason: string, stopDetails: unknown): DoneReason {
  if (FINISHED.includes(stopReason)) return "stop";
  if (CUT_SHORT.includes(stopReason)) return "length";
  const [kind, summary] = FAILURES.get(stopReason) ?? ["unknown", "The response stopped for an unknown reason"];
  const detail = isJsonObject(stopDetails) && (stopDetails.explanation ?? stopDetails.category);
  throw new FailureError(kind, `${summary} (${stopReason})${detail ? `: ${detail}` : "."}`);
}
