import type { AgentEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { AssistantMessageEvent } from "../../lib/events.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";

/** The events of each layer. */
export interface LayerEvents {
  stream: AssistantMessageEvent;
  agent: AgentEvent;
  session: AgentSessionEvent;
}

/** One of the three layers. */
export type Layer = keyof LayerEvents;

/** The lowest layer that has each type of event. */
const LAYERS: Record<AnyEvent["type"], Layer> = {
  start: "stream",
  text_start: "stream",
  text_delta: "stream",
  text_end: "stream",
  thinking_start: "stream",
  thinking_delta: "stream",
  thinking_end: "stream",
  toolcall_start: "stream",
  toolcall_delta: "stream",
  toolcall_end: "stream",
  done: "stream",
  error: "stream",
  agent_start: "agent",
  agent_end: "agent",
  turn_start: "agent",
  turn_end: "agent",
  message_start: "agent",
  message_update: "agent",
  message_end: "agent",
  tool_execution_start: "agent",
  tool_execution_update: "agent",
  tool_execution_end: "agent",
  agent_settled: "session",
  queue_update: "session",
  compaction_start: "session",
  compaction_end: "session",
  entry_appended: "session",
  session_info_changed: "session",
  thinking_level_changed: "session",
  auto_retry_start: "session",
  auto_retry_end: "session",
  summarization_retry_scheduled: "session",
  summarization_retry_attempt_start: "session",
  summarization_retry_finished: "session",
  bash_execution_update: "session",
};

/** Throws unless a caller's value names a layer. */
export function checkLayer(layer: Layer): void {
  if (Object.values(LAYERS).includes(layer)) return;
  throw new TypeError(`The layer must be "stream", "agent" or "session", not ${JSON.stringify(layer)}.`);
}

/** The lowest layer that has events of this value's type, or `undefined` if it is not an event. */
export function layerOf(value: unknown): Layer | undefined {
  const type = (value as AnyEvent | undefined)?.type;
  return type !== undefined && Object.hasOwn(LAYERS, type) ? LAYERS[type] : undefined;
}

/** Whether a value has the type of an event of any layer. */
export function isEvent(value: unknown): value is AnyEvent {
  return layerOf(value) !== undefined;
}

/** The layer 1 event that an event of any layer is, or stands for. */
export function streamEventOf(event: AnyEvent): AssistantMessageEvent | undefined {
  if (layerOf(event) === "stream") return event as AssistantMessageEvent;
  if (event.type === "message_update") return event.assistantMessageEvent;
  if ((event.type !== "message_start" && event.type !== "message_end") || event.message.role !== "assistant") return;
  const { message } = event;
  const reason = message.stopReason;
  // A failure before `start` begins as a whole message.
  if (event.type === "message_start") return reason === "pending" ? { type: "start", partial: message } : undefined;
  if (reason === "error" || reason === "aborted") return { type: "error", reason, error: message };
  return reason === "pending" ? undefined : { type: "done", reason, message };
}
