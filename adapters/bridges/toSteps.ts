import { defer, mergeMap, pipe, type OperatorFunction } from "rxjs";
import type { ToolEndEvent, ToolUpdateEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { BlockEvent } from "../../lib/events.js";
import { hasFailed, type AssistantContent, type AssistantMessage } from "../../lib/messages.js";
import { proseOf } from "../../lib/proseOf.js";
import type { AgentSessionEvent, AgentSettledEvent } from "../../lib/sessionEvents.js";
import { blockAt } from "../../lib/snapshots.js";
import { toClientEvents, type ErrorReporter } from "../runs/toClientEvents.js";

/** `toolCallId` is the id that the client knows, and `approvalId` the one that `requestApproval` was given. */
export type CallStep<T> = T & { readonly approvalId: string };

/** What both bridges need to know of a run. Every block that opens is closed, even in a response that fails. */
export type Step =
  | { readonly type: "response"; readonly isRetry: boolean }
  | { readonly type: "open" | "close"; readonly id: string; readonly block: AssistantContent }
  | { readonly type: "delta"; readonly id: string; readonly block: AssistantContent; readonly delta: string }
  | CallStep<ToolUpdateEvent>
  | CallStep<ToolEndEvent>
  | { readonly type: "turn_end" }
  | (AgentSettledEvent & { readonly response: AssistantMessage | undefined });

/** Options that both bridges take. */
export interface BridgeOptions {
  /** Hears of an error of the source, which the client is told of only in general words. `console.error` by default. */
  readonly onError?: ErrorReporter;
}

/**
 * The steps of a run of any layer. A call's `id` is its own unless the client has that already, from this run or
 * among `takenIds`. Other blocks are numbered through the run.
 */
export function toSteps(
  { onError }: BridgeOptions,
  takenIds: readonly string[] = [],
): OperatorFunction<AnyEvent, Step> {
  return pipe(toClientEvents(onError), (events) =>
    defer(() => {
      const reader = new StepReader(new Set(takenIds));
      return events.pipe(mergeMap((event) => reader.read(event)));
    }),
  );
}

interface BlockProgress {
  /** Set when the block is opened. */
  id?: string;
  /** The length of its deltas so far. */
  sent: number;
  unsent: string;
  isClosed?: true;
}

class StepReader {
  /** Those of the latest response, by index. */
  private blocks: BlockProgress[] = [];
  /** From a call's final id to the one that it was opened with. Some servers send ids late, or repeat them. */
  private readonly shownIds = new Map<string, string>();
  private count = 0;
  private willRetry = false;
  private response: AssistantMessage | undefined;

  constructor(private readonly takenIds: Set<string>) {}

  read(event: AgentSessionEvent): Step[] {
    switch (event.type) {
      case "message_update":
        return this.readBlockEvent(event.assistantMessageEvent);
      case "message_start": {
        if (event.message.role !== "assistant") return [];
        const isRetry = this.willRetry;
        this.willRetry = false;
        this.blocks = [];
        return [{ type: "response", isRetry }];
      }
      case "message_end": {
        if (event.message.role !== "assistant") return [];
        const response = (this.response = event.message);
        const blocks = hasFailed(response) ? response.content.map(cut) : response.content;
        return blocks.flatMap((block, index) => this.close(this.progressOf(index), block));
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
      case "tool_execution_end": {
        const approvalId = event.toolCallId;
        return [{ ...event, approvalId, toolCallId: this.shownIds.get(approvalId) ?? approvalId }];
      }
      case "turn_end":
        return [event];
      default:
        return [];
    }
  }

  private readBlockEvent(event: BlockEvent): Step[] {
    const block = blockAt(event.partial, event.contentIndex)!;
    const progress = this.progressOf(event.contentIndex);
    if (event.type.endsWith("_end")) return this.close(progress, block);
    if ("delta" in event) progress.unsent += event.delta;
    // Some servers name a call only after it has started.
    return block.type === "toolCall" && !block.name ? [] : this.advance(progress, block);
  }

  private advance(progress: BlockProgress, block: AssistantContent): Step[] {
    const steps: Step[] = [];
    if (progress.id === undefined) {
      progress.id = block.type === "toolCall" ? this.claim(block.id) : `${this.count++}`;
      steps.push({ type: "open", id: progress.id, block });
    }
    if (progress.unsent) steps.push({ type: "delta", id: progress.id, block, delta: progress.unsent });
    progress.sent += progress.unsent.length;
    progress.unsent = "";
    return steps;
  }

  /** These protocols' clients read deltas only, so whatever came without one is sent as one. */
  private close(progress: BlockProgress, block: AssistantContent): Step[] {
    if (progress.isClosed) return [];
    progress.isClosed = true;
    if (block.type !== "toolCall") progress.unsent = proseOf(block).slice(progress.sent);
    else if (progress.sent === 0) progress.unsent ||= JSON.stringify(block.arguments);
    const steps = this.advance(progress, block);
    if (block.type === "toolCall") this.shownIds.set(block.id, progress.id!);
    return [...steps, { type: "close", id: progress.id!, block }];
  }

  private claim(callId: string): string {
    let id = callId;
    while (this.takenIds.has(id)) id = `${callId}-${this.count++}`;
    this.takenIds.add(id);
    return id;
  }

  private progressOf(contentIndex: number): BlockProgress {
    return (this.blocks[contentIndex] ??= { sent: 0, unsent: "" });
  }
}

function cut(block: AssistantContent): AssistantContent {
  return block.type === "toolCall" ? { argumentsError: "The response ended before this call did.", ...block } : block;
}
