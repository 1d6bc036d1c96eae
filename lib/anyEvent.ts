import type { AgentEvent } from "./agentEvents.js";
import { isDeltaEvent, type AssistantMessageEvent, type DeltaEvent } from "./events.js";
import type { AgentSessionEvent } from "./sessionEvents.js";

/** An event of any of the three layers. */
export type AnyEvent = AssistantMessageEvent | AgentEvent | AgentSessionEvent;

/** The delta that an event is, or wraps. */
export function deltaOf(event: AnyEvent): DeltaEvent | undefined {
  const inner = event.type === "message_update" ? event.assistantMessageEvent : event;
  return isDeltaEvent(inner) ? inner : undefined;
}
