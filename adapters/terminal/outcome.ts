import type { AnyEvent } from "../../lib/anyEvent.js";
import { isTerminalEvent, messageOf } from "../../lib/events.js";
import { hasFailed, type AssistantMessage } from "../../lib/messages.js";

/** How a run ended. */
export interface Outcome {
  /** The last response, whole or not. */
  readonly message?: AssistantMessage;
  /** Why there is no answer. It is absent after a success. */
  readonly errorMessage?: string;
}

/** The outcome before any event. */
export const NO_ANSWER: Outcome = { errorMessage: "The run ended without an answer." };

/** The outcome if `event`, of any layer, were the last. */
export function reduceOutcome(outcome: Outcome, event: AnyEvent): Outcome {
  if (isTerminalEvent(event)) return outcomeOf(messageOf(event));
  switch (event.type) {
    case "message_start":
      return event.message.role === "assistant" ? NO_ANSWER : outcome;
    case "message_end":
      return event.message.role === "assistant" ? outcomeOf(event.message) : outcome;
    case "agent_end":
      if (!event.reason) return outcome;
      return {
        ...outcome,
        errorMessage: `The run ${event.reason === "aborted" ? "was aborted" : "reached its limit on turns"}.`,
      };
    case "agent_settled":
      return event.errorMessage ? { ...outcome, errorMessage: event.errorMessage } : outcome;
    default:
      return outcome;
  }
}

function outcomeOf(message: AssistantMessage): Outcome {
  return hasFailed(message) ? { message, errorMessage: message.errorMessage ?? "The response failed." } : { message };
}
