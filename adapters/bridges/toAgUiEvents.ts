import { defer, mergeMap, startWith, type OperatorFunction } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { textOf, type AssistantContent } from "../../lib/messages.js";
import { proseOf } from "../../lib/proseOf.js";
import { toSteps, type BridgeOptions, type Step } from "./toSteps.js";

/** An event of the AG-UI protocol. Its other fields are those that the protocol gives its type. */
export interface AgUiEvent {
  readonly type: string;
  readonly [field: string]: unknown;
}

/** Options for `toAgUiEvents`. The client's whole `RunAgentInput` will do. */
export interface AgUiOptions extends BridgeOptions {
  readonly threadId: string;
  readonly runId: string;
  /** The client's messages before the run. Given these, a retry takes the failed text back with a snapshot. */
  readonly messages?: readonly object[];
}

/**
 * Turns a run of any layer into one AG-UI run. Each block is a message of its own, so blocks may interleave.
 * Approvals, a tool's progress and retries, for which the protocol has no event within a run, are `CUSTOM` events.
 *
 * @example
 * return toSseResponse(jsonEvents(run.pipe(toAgUiEvents({ threadId, runId }))));
 */
export function toAgUiEvents(options: AgUiOptions): OperatorFunction<AnyEvent, AgUiEvent> {
  const { threadId, runId } = options;
  return (source) =>
    defer(() => {
      const writer = new AgUiWriter(options);
      return source.pipe(
        toSteps(options, callIdsIn(options.messages)),
        mergeMap((step) => writer.write(step)),
        startWith<AgUiEvent>({ type: "RUN_STARTED", threadId, runId }),
      );
    });
}

function callIdsIn(messages: readonly Pick<AgUiMessage, "toolCalls">[] = []): string[] {
  return messages.flatMap(({ toolCalls }) => toolCalls ?? []).map(({ id }) => id);
}

interface AgUiMessage {
  readonly id: string;
  readonly role: string;
  readonly toolCallId?: string;
  content?: string;
  toolCalls?: { readonly id: string; readonly [field: string]: unknown }[];
}

class AgUiWriter {
  /** What the client has made of this run's events, in order, by id. */
  private readonly messages = new Map<string, AgUiMessage>();
  /** The ids of the messages of the latest response. */
  private latest: string[] = [];
  /** The one message that holds all the calls of a response, as providers expect it back. */
  private caller: AgUiMessage | undefined;
  private count = 0;

  constructor(private readonly options: AgUiOptions) {}

  write(step: Step): AgUiEvent[] {
    switch (step.type) {
      case "response": {
        const events = step.isRetry ? this.takeBack() : [];
        this.latest = [];
        this.caller = undefined;
        return events;
      }
      case "open":
        return this.open(step.id, step.block);
      case "delta": {
        const { id, block, delta } = step;
        if (block.type === "toolCall") return [{ type: "TOOL_CALL_ARGS", toolCallId: id, delta }];
        const type = block.type === "text" ? "TEXT_MESSAGE_CONTENT" : "REASONING_MESSAGE_CONTENT";
        return [{ type, messageId: this.idOf(id), delta }];
      }
      case "close":
        return this.close(step.id, step.block);
      case "tool_execution_update": {
        const { type, approval, partialResult, ...call } = step;
        if (approval) return [{ type: "CUSTOM", name: "tool_approval", value: { ...call, approval } }];
        return [{ type: "CUSTOM", name: "tool_progress", value: { toolCallId: call.toolCallId, partialResult } }];
      }
      case "tool_execution_end": {
        const result = { role: "tool", toolCallId: step.toolCallId, content: textOf(step.result) };
        const { id } = this.add({ id: this.idOf(`result-${this.count++}`), ...result });
        return [{ type: "TOOL_CALL_RESULT", messageId: id, ...result }];
      }
      case "turn_end":
        return [];
      case "agent_settled": {
        const { threadId, runId } = this.options;
        if (step.errorMessage)
          return [{ type: "RUN_ERROR", message: step.errorMessage, code: step.response?.failure?.kind }];
        return [{ type: "RUN_FINISHED", threadId, runId, ...(step.aborted && { outcome: { type: "cancelled" } }) }];
      }
    }
  }

  private open(id: string, block: AssistantContent): AgUiEvent[] {
    if (block.type === "toolCall") {
      this.caller ??= this.add({ id: this.idOf(`calls-${this.count++}`), role: "assistant" });
      return [{ type: "TOOL_CALL_START", toolCallId: id, toolCallName: block.name, parentMessageId: this.caller.id }];
    }
    const messageId = this.idOf(id);
    const role = block.type === "text" ? "assistant" : "reasoning";
    const message = this.add({ id: messageId, role });
    if (role === "reasoning") {
      return [
        { type: "REASONING_START", messageId },
        { type: "REASONING_MESSAGE_START", messageId, role },
      ];
    }
    this.caller ??= message;
    return [{ type: "TEXT_MESSAGE_START", messageId, role }];
  }

  private close(id: string, block: AssistantContent): AgUiEvent[] {
    if (block.type === "toolCall") {
      const call = { name: block.name, arguments: JSON.stringify(block.arguments) };
      (this.caller!.toolCalls ??= []).push({ id, type: "function", function: call });
      return [{ type: "TOOL_CALL_END", toolCallId: id }];
    }
    const messageId = this.idOf(id);
    this.messages.get(messageId)!.content = proseOf(block);
    if (block.type === "text") return [{ type: "TEXT_MESSAGE_END", messageId }];
    return [
      { type: "REASONING_MESSAGE_END", messageId },
      { type: "REASONING_END", messageId },
    ];
  }

  private takeBack(): AgUiEvent[] {
    const { messages: before } = this.options;
    for (const id of this.latest) this.messages.delete(id);
    const retry = { type: "CUSTOM", name: "retry", value: { discardedMessageIds: this.latest } };
    if (!before || this.latest.length === 0) return [retry];
    return [retry, { type: "MESSAGES_SNAPSHOT", messages: [...before, ...this.messages.values()] }];
  }

  private add(message: AgUiMessage): AgUiMessage {
    this.messages.set(message.id, message);
    this.latest.push(message.id);
    return message;
  }

  /** Ids must differ from those of the thread's other runs. */
  private idOf(local: string): string {
    return `${this.options.runId}-${local}`;
  }
}
