import { defer, mergeMap, pipe, type OperatorFunction } from "rxjs";
import type { ToolEndEvent, ToolUpdateEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { BlockEvent } from "../../lib/events.js";
import type { AssistantContent, AssistantMessage } from "../../lib/messages.js";
import type { AgentSessionEvent, AgentSettledEvent } from "../../lib/sessionEvents.js";
import { blockAt } from "../../lib/snapshots.js";
import { toClientEvents, type ErrorReporter } from "../runs/toClientEvents.js";

/** What both bridges need to know of a run. Every block that opens is closed, even in a response that fails. */
export type Step =
  | { readonly type: "response"; readonly isRetry: boolean }
  | { readonly type: "open" | "close"; readonly id: string; readonly block: AssistantContent }
  | { readonly type: "delta"; readonly id: string; readonly block: AssistantContent; readonly delta: string }
  | ToolUpdateEvent
  | ToolEndEvent
  | { readonly type: "turn_end" }
  | (AgentSettledEvent & { readonly response: AssistantMessage | undefined });

/** Options that both bridges take. */
export interface BridgeOptions {
  /** Hears of an error of the source, which the client is told of only in general words. `console.error` by default. */
  readonly onError?: ErrorReporter;
}

/** The steps of a run of any layer. A call's `id` is its own; other blocks are numbered through the run. */
export function toSteps({ onError }: BridgeOptions): OperatorFunction<AnyEvent, Step> {
  return pipe(toClientEvents(onError), (events) =>
    defer(() => {
      const reader = new StepReader();
      return events.pipe(mergeMap((event) => reader.read(event)));
    }),
  );
}

class StepReader {
  /** The ids of the open blocks, by index. */
  private readonly open = new Map<number, string>();
  private count = 0;
  private willRetry = false;
  private response: AssistantMessage | undefined;

  read(event: AgentSessionEvent): Step[] {
    switch (event.type) {
      case "message_update":
        return this.readBlockEvent(event.assistantMessageEvent);
      case "message_start": {
        if (event.message.role !== "assistant") return [];
        const isRetry = this.willRetry;
        this.willRetry = false;
        return [{ type: "response", isRetry }];
      }
      case "message_end": {
        if (event.message.role !== "assistant") return [];
        const { content } = (this.response = event.message);
        const steps = Array.from(this.open, ([index, id]): Step => ({
          type: "close",
          id,
          block: cut(content[index]!),
        }));
        this.open.clear();
        return steps;
      }
      case "agent_end":
        this.willRetry = event.willRetry;
        return [];
      case "agent_settled": {
        const failure =
          this.response?.stopReason === "error" ? this.response.errorMessage || "The model failed." : undefined;
        return [
          {
            ...event,
            errorMessage: event.errorMessage ?? (event.aborted ? undefined : failure),
            response: this.response,
          },
        ];
      }
      case "tool_execution_update":
      case "tool_execution_end":
      case "turn_end":
        return [event];
      default:
        return [];
    }
  }

  private readBlockEvent(event: BlockEvent): Step[] {
    const { contentIndex } = event;
    const block = blockAt(event.partial, contentIndex)!;
    // Some servers name a call only after it has started.
    if (event.type === "toolcall_start" && block.type === "toolCall" && !block.name) return [];
    const steps: Step[] = [];
    let id = this.open.get(contentIndex);
    if (id === undefined) {
      this.open.set(contentIndex, (id = block.type === "toolCall" ? block.id : `${this.count++}`));
      steps.push({ type: "open", id, block });
    }
    if ("delta" in event) steps.push({ type: "delta", id, block, delta: event.delta });
    else if (event.type.endsWith("_end")) {
      this.open.delete(contentIndex);
      steps.push({ type: "close", id, block });
    }
    return steps;
  }
}

function cut(block: AssistantContent): AssistantContent {
  return block.type === "toolCall" ? { argumentsError: "The response ended before this call did.", ...block } : block;
}
