import type { AgentEvent, AgentMessage } from "../../lib/agentEvents.js";
import { failedEvent } from "../../lib/events.js";
import { emptyMessage, UNKNOWN_MODEL } from "../../lib/MessageDraft.js";
import type { AssistantMessage } from "../../lib/messages.js";
import { UnansweredCalls } from "./UnansweredCalls.js";

/** Follows one run from `agent_start` to `agent_end`, so that it can be ended properly if its source breaks off. */
export class RunProgress {
  /** The newest snapshot of the response that is streaming. */
  streaming: AssistantMessage | undefined;
  /** The response of the latest turn, once it has ended. */
  response: AssistantMessage | undefined;
  private added: AgentMessage[] = [];
  private open: "run" | "turn" | undefined;
  /** Any other message that has started and not ended. */
  private unfinished: AgentMessage | undefined;
  private readonly calls = new UnansweredCalls();

  observe(event: AgentEvent): void {
    this.calls.observe(event);
    if (event.type === "agent_start") {
      this.open = "run";
      this.added = [];
      this.response = undefined;
    } else if (event.type === "turn_start") {
      this.open = "turn";
      this.response = undefined;
    } else if (event.type === "message_start") {
      if (event.message.role === "assistant") this.streaming = event.message;
      else this.unfinished = event.message;
    } else if (event.type === "message_end") {
      this.added.push(event.message);
      this.streaming = this.unfinished = undefined;
      if (event.message.role === "assistant") this.response = event.message;
    } else if (event.type === "turn_end") {
      this.open = "run";
    } else if (event.type === "agent_end") {
      this.open = undefined;
    }
  }

  /** The next of the events that end the run because of `error`. Each must be observed before asking for another. */
  nextClosingEvent(error: unknown): AgentEvent | undefined {
    if (this.streaming) return { type: "message_end", message: failedEvent(this.streaming, error).error };
    if (this.unfinished) return { type: "message_end", message: this.unfinished };
    if (this.open !== "turn") return this.open && { type: "agent_end", messages: this.added };
    if (!this.response) return { type: "message_start", message: emptyMessage(UNKNOWN_MODEL) };
    const { calls, response } = this;
    return calls.nextClosingEvent(error) ?? { type: "turn_end", message: response, toolResults: calls.results };
  }
}
