import { defer, mergeMap, startWith, type OperatorFunction } from "rxjs";
import type { ToolEndEvent, ToolUpdateEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { textOf, type AssistantContent } from "../../lib/messages.js";
import { toSteps, type BridgeOptions, type CallStep, type Step } from "./toSteps.js";

interface Call {
  readonly toolCallId: string;
}

/** The part of the AI SDK's `UIMessageChunk` that `toUiMessageChunks` emits. */
export type UiMessageChunk =
  | { readonly type: "start" | "start-step" | "finish-step" | "reset-step" | "abort" }
  | { readonly type: "text-start" | "text-end" | "reasoning-start" | "reasoning-end"; readonly id: string }
  | { readonly type: "text-delta" | "reasoning-delta"; readonly id: string; readonly delta: string }
  | { readonly type: "source-url"; readonly sourceId: string; readonly url: string; readonly title?: string }
  | (Call & { readonly type: "tool-input-start"; readonly toolName: string })
  | (Call & { readonly type: "tool-input-delta"; readonly inputTextDelta: string })
  | (Call & { readonly type: "tool-input-available"; readonly toolName: string; readonly input: unknown })
  | (Call & {
      readonly type: "tool-input-error";
      readonly toolName: string;
      readonly input: unknown;
      readonly errorText: string;
    })
  | (Call & { readonly type: "tool-approval-request"; readonly approvalId: string })
  | { readonly type: "tool-approval-response"; readonly approvalId: string; readonly approved: boolean }
  | (Call & { readonly type: "tool-output-available"; readonly output: unknown; readonly preliminary?: boolean })
  | (Call & { readonly type: "tool-output-error"; readonly errorText: string })
  | (Call & { readonly type: "tool-output-denied" })
  | { readonly type: "error"; readonly errorText: string }
  | { readonly type: "finish"; readonly finishReason: "stop" | "length" | "tool-calls" | "error" };

const PART_NAMES = { text: "text", thinking: "reasoning" } as const;

/**
 * Turns a run of any layer into the chunks of one message for the AI SDK's `useChat`. Each response is a step, and a
 * retry replaces the step that failed. An approval's id is the `toolCallId` that `requestApproval` was given.
 *
 * @example
 * return toSseResponse(jsonEvents(run.pipe(throttleRender(), toUiMessageChunks())));
 */
export function toUiMessageChunks(options: BridgeOptions = {}): OperatorFunction<AnyEvent, UiMessageChunk> {
  return (source) =>
    defer(() => {
      const asked = new Set<string>();
      return source.pipe(
        toSteps(options),
        mergeMap((step) => chunksOf(step, asked)),
        startWith<UiMessageChunk>({ type: "start" }),
      );
    });
}

/** `asked` holds the calls whose approval is pending. */
function chunksOf(step: Step, asked: Set<string>): UiMessageChunk[] {
  switch (step.type) {
    case "response":
      return [{ type: step.isRetry ? "reset-step" : "start-step" }];
    case "open":
      return step.block.type === "toolCall"
        ? [{ type: "tool-input-start", toolCallId: step.id, toolName: step.block.name }]
        : [{ type: `${PART_NAMES[step.block.type]}-start`, id: step.id }];
    case "delta":
      return step.block.type === "toolCall"
        ? [{ type: "tool-input-delta", toolCallId: step.id, inputTextDelta: step.delta }]
        : [{ type: `${PART_NAMES[step.block.type]}-delta`, id: step.id, delta: step.delta }];
    case "close":
      return closeBlock(step.id, step.block);
    case "tool_execution_update":
      return [updateCall(step, asked)];
    case "tool_execution_end":
      return endCall(step, asked);
    case "turn_end":
      return [{ type: "finish-step" }];
    case "agent_settled": {
      const { errorMessage: errorText, response } = step;
      if (errorText)
        return [
          { type: "error", errorText },
          { type: "finish", finishReason: "error" },
        ];
      if (step.aborted) return [{ type: "abort" }];
      const reason = response?.stopReason;
      return [
        { type: "finish", finishReason: reason === "toolUse" ? "tool-calls" : reason === "length" ? reason : "stop" },
      ];
    }
  }
}

function closeBlock(id: string, block: AssistantContent): UiMessageChunk[] {
  if (block.type === "thinking") return [{ type: "reasoning-end", id }];
  if (block.type === "text") {
    const sources = (block.citations ?? []).flatMap(({ url, title }, index): UiMessageChunk[] =>
      url ? [{ type: "source-url", sourceId: `${id}.${index}`, url, title }] : [],
    );
    return [{ type: "text-end", id }, ...sources];
  }
  const call = { toolCallId: id, toolName: block.name, input: block.arguments };
  const errorText = block.argumentsError;
  return [errorText ? { type: "tool-input-error", ...call, errorText } : { type: "tool-input-available", ...call }];
}

function updateCall(
  { toolCallId, approval, approvalId, partialResult }: CallStep<ToolUpdateEvent>,
  asked: Set<string>,
): UiMessageChunk {
  if (approval === "pending") {
    asked.add(toolCallId);
    return { type: "tool-approval-request", approvalId, toolCallId };
  }
  const wasAsked = asked.delete(toolCallId);
  if (approval && wasAsked) return { type: "tool-approval-response", approvalId, approved: true };
  return { type: "tool-output-available", toolCallId, output: partialResult, preliminary: true };
}

function endCall(
  { toolCallId, approval, isError, result, approvalId }: CallStep<ToolEndEvent>,
  asked: Set<string>,
): UiMessageChunk[] {
  if (asked.delete(toolCallId) && approval === "denied") {
    return [
      { type: "tool-approval-response", approvalId, approved: false },
      { type: "tool-output-denied", toolCallId },
    ];
  }
  return isError
    ? [{ type: "tool-output-error", toolCallId, errorText: textOf(result) }]
    : [{ type: "tool-output-available", toolCallId, output: result }];
}
