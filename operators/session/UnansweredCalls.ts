import type { AgentEvent, ToolEndEvent } from "../../lib/agentEvents.js";
import { describeError } from "../../lib/failure.js";
import { toolCallsOf, type ToolCall, type ToolResultMessage } from "../../lib/messages.js";
import { resultMessage } from "../agent/runToolCalls.js";

interface Call {
  readonly toolCall: ToolCall;
  hasStarted?: true;
  outcome?: ToolEndEvent;
}

/** Follows the tool calls of a turn, so that each still gets a result if the run breaks off among them. */
export class UnansweredCalls {
  /** The results of this turn so far. */
  results: ToolResultMessage[] = [];
  private calls = new Map<string, Call>();
  /** Bare `toAgentEvents` leaves all calls to its caller. */
  private areBeingRun = false;

  observe(event: AgentEvent): void {
    if (event.type === "turn_start") this.expect([]);
    else if (event.type === "tool_execution_start") {
      this.areBeingRun = true;
      this.update(event.toolCallId, { hasStarted: true });
    } else if (event.type === "tool_execution_end") this.update(event.toolCallId, { outcome: event });
    else if (event.type === "message_end") {
      const { message } = event;
      if (message.role === "assistant") this.expect(toolCallsOf(message));
      else if (message.role === "toolResult" && this.calls.delete(message.toolCallId)) this.results.push(message);
    }
  }

  /** The next of the events that answer the calls with `error`. Each must be observed before asking for another. */
  nextClosingEvent(error: unknown): AgentEvent | undefined {
    const [call] = this.areBeingRun ? this.calls.values() : [];
    if (!call) return undefined;
    const { toolCall, outcome } = call;
    const identity = { toolCallId: toolCall.id, toolName: toolCall.name };
    if (outcome) return { type: "message_start", message: resultMessage(outcome) };
    if (!call.hasStarted) return { type: "tool_execution_start", ...identity, args: toolCall.arguments };
    const text = `The run ended before this call's result was known. ${describeError(error)}`;
    return { type: "tool_execution_end", ...identity, result: { content: [{ type: "text", text }] }, isError: true };
  }

  private expect(toolCalls: readonly ToolCall[]): void {
    this.calls = new Map(toolCalls.map((toolCall) => [toolCall.id, { toolCall }]));
    this.results = [];
    this.areBeingRun = false;
  }

  private update(toolCallId: string, fields: Partial<Call>): void {
    Object.assign(this.calls.get(toolCallId) ?? {}, fields);
  }
}
