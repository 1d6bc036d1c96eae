import type { AgentEvent, AgentMessage } from "../../../lib/agentEvents.js";
import { hasFailed, toolCallsOf, type AssistantMessage } from "../../../lib/messages.js";
import { isSameJson } from "../../wire/changes.js";
import { isAboutBlock } from "../../wire/records.js";
import { ensure } from "./ProtocolViolation.js";
import { ensureFinished, ResponseChecker } from "./ResponseChecker.js";

type EventOf<TType> = Extract<AgentEvent, { type: TType }>;

/** Checks layer 2: one run. */
export class AgentChecker {
  private state: "new" | "running" | "inTurn" | "ended" = "new";
  private readonly messages: AgentMessage[] = [];
  private open: { readonly role: string; readonly response: ResponseChecker | undefined } | undefined;
  /** The response of this turn, the state of each of its calls, and their results. */
  private response: AssistantMessage | undefined;
  private calls = new Map<string, "waiting" | "running" | "ended" | "answered">();
  private results: AgentMessage[] = [];
  // Bare `toAgentEvents` leaves all calls to its caller, who may bring their results as prompts.
  private hasRunTools = false;

  /** Whether `agent_end` has come. */
  get ended(): boolean {
    return this.state === "ended";
  }

  next(event: AgentEvent): void {
    ensure(!this.ended, "run", "it comes after agent_end");
    ensure((event.type === "agent_start") === (this.state === "new"), "run", "agent_start must come first, and once");
    if (event.type === "agent_start") return void (this.state = "running");
    if (event.type === "agent_end") return this.endRun(event);
    if (event.type === "turn_start") return this.startTurn();

    ensure(this.state === "inTurn", "turn", "it comes outside a turn");
    if (event.type === "message_update") return this.updateMessage(event);
    if (event.type === "message_end") return this.endMessage(event.message);
    ensure(!this.open, "messages", "a message has started and not ended");
    if (event.type === "message_start") return this.startMessage(event.message);
    if (event.type === "turn_end") return this.endTurn(event);

    const isStart = event.type === "tool_execution_start";
    const expected = isStart ? "waiting" : "running";
    ensure(this.calls.get(event.toolCallId) === expected, "tools", `the response has no ${expected} call with its id`);
    ensure(!hasFailed(this.response!), "tools", "the response failed, so its calls must not run");
    this.hasRunTools = true;
    this.calls.set(event.toolCallId, event.type === "tool_execution_end" ? "ended" : "running");
  }

  complete(): void {
    ensure(this.ended, "run", "there was no agent_end");
  }

  private startTurn(): void {
    ensure(this.state === "running", "turn", "the turn before it has not ended");
    this.state = "inTurn";
    this.expectCallsOf(undefined);
  }

  private startMessage(message: AgentMessage): void {
    // A prompt, or a failure before `start`, comes whole.
    const response = message.role === "assistant" && message.stopReason === "pending" ? message : undefined;
    this.open = { role: message.role, response: response && new ResponseChecker() };
    if (response) this.open.response!.start(response);
  }

  private updateMessage({ message, assistantMessageEvent }: EventOf<"message_update">): void {
    ensure(this.open?.response, "messages", "no response is streaming");
    ensure(isAboutBlock(assistantMessageEvent), "shape", "its assistantMessageEvent is not a block event");
    this.open.response.update(assistantMessageEvent);
    ensure(isSameJson(message, assistantMessageEvent.partial), "snapshot", "its message is not its event's snapshot");
  }

  private endMessage(message: AgentMessage): void {
    ensure(this.open?.role === message.role, "messages", `no ${message.role} message has started`);
    if (message.role === "assistant") {
      if (this.open.response) this.open.response.end(message);
      else ensureFinished(message);
      this.expectCallsOf(message);
    } else if (message.role === "toolResult" && this.hasRunTools) {
      ensure(this.calls.get(message.toolCallId) === "ended", "tools", "its call has not ended, or has a result");
      this.calls.set(message.toolCallId, "answered");
      this.results.push(message);
    }
    this.open = undefined;
    this.messages.push(message);
  }

  private endTurn({ message, toolResults }: EventOf<"turn_end">): void {
    ensure(this.response && isSameJson(message, this.response), "turn", "its message is not the turn's response");
    const isAnswered = this.results.length === this.calls.size;
    ensure(isAnswered || !this.hasRunTools, "tools", "a tool call has no result");
    ensure(isSameJson(toolResults, this.results), "tools", "its toolResults are not the results of the turn");
    this.state = "running";
  }

  private endRun({ messages }: EventOf<"agent_end">): void {
    ensure(this.state === "running", "turn", "the turn has not ended");
    ensure(isSameJson(messages, this.messages), "messages", "its messages are not those that the run added");
    this.state = "ended";
  }

  private expectCallsOf(response: AssistantMessage | undefined): void {
    this.response = response;
    this.calls = new Map(response && toolCallsOf(response).map(({ id }) => [id, "waiting"]));
    this.results = [];
    this.hasRunTools = false;
  }
}
