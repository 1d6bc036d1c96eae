import type { AgentMessage } from "../../../lib/agentEvents.js";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { isEvent } from "../layers.js";

/** The marble for each type of event. A capital opens what its small letter closes. */
const SYMBOLS: Readonly<Record<Exclude<AnyEvent["type"], "message_update">, string>> = {
  start: "s",
  text_start: "[",
  text_delta: "w",
  text_end: "]",
  thinking_start: "{",
  thinking_delta: "h",
  thinking_end: "}",
  toolcall_start: "<",
  toolcall_delta: "j",
  toolcall_end: ">",
  done: "d",
  error: "e",
  agent_start: "A",
  agent_end: "a",
  turn_start: "T",
  turn_end: "t",
  message_start: "M",
  message_end: "m",
  tool_execution_start: "X",
  tool_execution_update: "p",
  tool_execution_end: "x",
  agent_settled: "z",
  auto_retry_start: "R",
  auto_retry_end: "r",
  compaction_start: "C",
  compaction_end: "c",
  summarization_retry_scheduled: "S",
  summarization_retry_attempt_start: "Y",
  summarization_retry_finished: "y",
  queue_update: "q",
  entry_appended: "n",
  session_info_changed: "i",
  thinking_level_changed: "l",
  bash_execution_update: "$",
};

/** What each marble stands for. */
export const MEANINGS: ReadonlyMap<string, string> = new Map([
  ...Object.entries(SYMBOLS).map(([type, symbol]) => [symbol, type] as const),
  ["b", "aborted"],
  ["U", "user message_start"],
  ["u", "user message_end"],
  ["O", "toolResult message_start"],
  ["o", "toolResult message_end"],
]);

/** An event's marble. A `message_update` has that of the event inside it, and a message that of its role or fate. */
function symbolOf(event: AnyEvent): string {
  if (event.type === "message_update") return symbolOf(event.assistantMessageEvent);
  if (event.type === "error" && event.reason === "aborted") return "b";
  if (event.type === "message_start") return roleSymbol(event.message);
  if (event.type !== "message_end") return SYMBOLS[event.type];
  const { stopReason } = event.message as { stopReason?: string };
  return stopReason === "error" ? "e" : stopReason === "aborted" ? "b" : roleSymbol(event.message).toLowerCase();
}

/** The marble of a value, if it is an event that is whole enough to have one. */
export function symbolIfEvent(value: unknown): string | undefined {
  if (!isEvent(value)) return undefined;
  if (value.type === "message_update") return symbolIfEvent(value.assistantMessageEvent);
  return (value.type === "message_start" || value.type === "message_end") && !value.message
    ? undefined
    : symbolOf(value);
}

/** The marbles of events, in order and without their timing. */
export function diagramOf(events: Iterable<AnyEvent>): string {
  return Array.from(events, (event) => symbolIfEvent(event) ?? "?").join("");
}

function roleSymbol({ role }: AgentMessage): string {
  return role === "assistant" ? "M" : role === "toolResult" ? "O" : "U";
}
