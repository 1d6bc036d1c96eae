import type { Message } from "../../lib/messages.js";
import type { ClaudeTraits } from "./traits.js";
import type { ThinkingPlan } from "./planThinking.js";

/** The beta that `DROP_STALE_THINKING` needs. */
export const THINKING_BINDING_BETA = "thinking-binding-controls-2026-08-01";

/** Asks the server to leave out thinking whose conversation has changed, rather than refuse the request. */
export const DROP_STALE_THINKING: object = {
  type: "adaptive",
  block_binding: { prefix_mismatch_behavior: "drop_block" },
};

/** Whether a request sends back thinking that the model will check against the conversation before it. */
export function mayHaveStaleThinking(
  history: readonly Message[],
  thinking: ThinkingPlan["thinking"],
  traits: ClaudeTraits,
): boolean {
  if (!traits.bindsThinking || thinking?.type === "disabled") return false;
  return history.some(({ role, content }) => role === "assistant" && content.some(({ type }) => type === "thinking"));
}
