import { FailureError, type FailureKind } from "../../lib/failure.js";
import type { DoneReason } from "../../lib/messages.js";

// One vocabulary serves every API, because gateways pass on the word of the vendor behind them.
// https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons
// https://ai.google.dev/api/generate-content#FinishReason
// https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_MessageStopEvent.html

const FINISHED = /^(stop(_sequence)?|end(_turn)?|eos(_token)?|normal|completed?|pause_turn|compaction)$/i;
const CALLED_TOOLS = /^((tool|function)[_-]calls?|tool_use)$/i;
const CUT_SHORT = /^((model_|max_)?length|max_(\w+_)?tokens|model_context_window_exceeded|continuation|incomplete)$/i;
const FAILURES: readonly (readonly [RegExp, FailureKind])[] = [
  [/content.filter|refusal|safety|sensitive|guardrail|recitation|prohibited|blocklist/i, "content_filter"],
  [/SPII|LANGUAGE|MODEL_ARMOR|ESCALATION/, "content_filter"],
  [/insufficient_system_resource/, "overloaded"],
  [/timeout/, "timeout"],
  [/MISSING_THOUGHT_SIGNATURE/, "invalid_request"],
  [/PUP_LIMITED_DISABLED/, "auth"],
  // The server or the model slipped, and another sample usually succeeds.
  [/(error|failed)$|^abort$|malformed_|unexpected_tool_call/i, "server"],
];

/** Whether a provider's stop reason says that the model had finished, with an answer or with tool calls. */
export function isFinished(stopReason: string): boolean {
  return FINISHED.test(stopReason) || CALLED_TOOLS.test(stopReason);
}

/** How a response ends. It throws, with the provider's `explanation`, for a reason that is not known to be a success. */
export function toDoneReason(stopReason: string, explanation?: string): DoneReason {
  if (isFinished(stopReason)) return "stop";
  if (CUT_SHORT.test(stopReason)) return "length";
  const kind = FAILURES.find(([pattern]) => pattern.test(stopReason))?.[1] ?? "unknown";
  const ending = explanation ? `: ${explanation}` : ".";
  throw new FailureError(kind, `The provider stopped the response (${stopReason})${ending}`);
}
