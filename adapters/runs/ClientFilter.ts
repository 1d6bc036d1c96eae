import type { ToolResult } from "../../lib/agentEvents.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import type { SessionMessage } from "../../lib/sessionMessages.js";

/** What the text of an exception gives away, and what is shown in its place. */
const LEAKS: readonly (readonly [RegExp, string])[] = [
  // The frames of a JavaScript, Java or Python stack trace.
  [/\n[ \t]+(?:at |File ".{1,999}", line \d).*/g, ""],
  // As `node:child_process` and execa word it. A command may have many lines, and its output may repeat it.
  [/Command (?:failed(?=:| with )|timed out after |was killed with ).*/s, "Command failed"],
  [/\b(?:Bearer |sk-|AIza)[\w.~+/=-]{16,}|(?<=:\/\/)[^\s/:@]{0,256}:[^\s/@]{1,256}(?=@)/g, "[redacted]"],
];
const ERROR_FIELDS = ["errorMessage", "finalError"] as const;

/** Takes out of one run's events what must stay on the server: shell commands, private entries and stack traces. */
export class ClientFilter {
  /** A message keeps one identity through the events that repeat it, so that it is sent once. */
  private readonly cleaned = new WeakMap<SessionMessage, SessionMessage>();

  /** The event as a client may see it, if at all. */
  filter(event: AgentSessionEvent): AgentSessionEvent | undefined {
    switch (event.type) {
      case "message_update":
        return event;
      case "bash_execution_update":
        return undefined;
      case "entry_appended":
        return event.entry.type === "model_change" ? event : undefined;
      case "message_start":
      case "message_end":
        return isVisible(event.message) ? { ...event, message: this.clean(event.message) } : undefined;
      case "turn_end":
        return { ...event, message: this.clean(event.message), toolResults: event.toolResults.map(this.clean) };
      case "agent_end":
        return { ...event, messages: event.messages.filter(isVisible).map(this.clean) };
      case "tool_execution_update":
        return { ...event, partialResult: cleanResult(event.partialResult, false) };
      case "tool_execution_end":
        return { ...event, result: cleanResult(event.result, event.isError) };
      default:
        return cleanErrorFields(event);
    }
  }

  private readonly clean = <T extends SessionMessage>(message: T): T => {
    let clean = this.cleaned.get(message);
    if (!clean) {
      clean = cleanMessage(message);
      this.cleaned.set(message, clean);
    }
    return clean as T;
  };
}

/**
 * A history as a client may see it: without shell commands, hidden messages and stack traces, like a run's events.
 *
 * @example
 * app.get("/history", (req, res) => res.json(toClientMessages(session.state.messages)));
 */
export function toClientMessages(messages: readonly SessionMessage[]): SessionMessage[] {
  return messages.filter(isVisible).map(cleanMessage);
}

function cleanMessage(message: SessionMessage): SessionMessage {
  return message.role === "toolResult" ? cleanResult(message, message.isError) : cleanErrorFields(message);
}

function isVisible(message: SessionMessage): boolean {
  // Pi 1.x keeps the system prompt and the tools' definitions in messages of its own.
  if ((message.role as string) === "system") return false;
  return message.role !== "bashExecution" && (message.role !== "custom" || message.display);
}

function cleanErrorFields<T extends object>(value: T): T {
  for (const field of ERROR_FIELDS) {
    const text = (value as Record<string, unknown>)[field];
    if (typeof text === "string") value = { ...value, [field]: cleanErrorText(text) };
  }
  return value;
}

function cleanResult<T extends ToolResult>(result: T, isError: boolean): T {
  const content = isError
    ? result.content.map((block) => (block.type === "text" ? { ...block, text: cleanErrorText(block.text) } : block))
    : result.content;
  return {
    ...result,
    content,
    ...(result.details !== undefined && { details: cleanDetails(result.details, isError) }),
  };
}

function cleanDetails(details: unknown, isError: boolean): unknown {
  function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
    // An Error's own fields may hold the command that failed, or a request with its headers.
    const original = this[key];
    if (original instanceof Error) return { name: original.name, message: cleanErrorText(original.message) };
    if (typeof value === "bigint") return String(value);
    return typeof value === "string" && (isError || key === "stack") ? cleanErrorText(value) : value;
  }
  try {
    return JSON.parse(JSON.stringify(details, replace));
  } catch {
    // Details that JSON cannot hold, such as a cycle, are no reason to fail the run.
    return undefined;
  }
}

function cleanErrorText(text: string): string {
  return LEAKS.reduce((rest, [leak, shown]) => rest.replace(leak, shown), text);
}
