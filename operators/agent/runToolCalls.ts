import { forkJoin } from "rxjs";
import type { ToolEndEvent } from "../../lib/agentEvents.js";
import { toolCallsOf, type ToolResultMessage } from "../../lib/messages.js";
import { now } from "../../lib/now.js";
import type { Task } from "./AgentRun.js";
import { ToolCallRunner, type ToolBatch } from "./ToolCallRunner.js";

/**
 * Runs the calls of one response, and hands `onResult` exactly one result for each, in call order.
 * Gives whether the model should answer them.
 */
export function* runToolCalls(batch: ToolBatch, onResult: (message: ToolResultMessage) => void): Task<boolean> {
  const { run, options } = batch;
  const calls = toolCallsOf(batch.assistantMessage).map((toolCall) => new ToolCallRunner(batch, toolCall));
  const isSequential =
    calls.length === 1 ||
    batch.refusal !== undefined ||
    options.toolExecution === "sequential" ||
    calls.some(({ tool }) => tool?.executionMode === "sequential");

  if (isSequential) {
    for (const call of calls) {
      yield* call.prepare();
      yield* call.finish();
      onResult(resultMessage(call.outcome!));
    }
  } else {
    for (const call of calls) yield* call.prepare();
    const waiting = calls.values();
    const workers = Math.min(calls.length, options.toolConcurrency ?? Infinity);
    yield forkJoin(Array.from({ length: workers }, () => run.spawn(finishAll(waiting))));
    for (const call of calls) onResult(resultMessage(call.outcome!));
  }
  return !calls.every(({ outcome }) => outcome!.result.terminate);
}

// Workers share one iterator, so each takes the next call that no other has.
function* finishAll(waiting: Iterable<ToolCallRunner>): Task {
  for (const call of waiting) yield* call.finish();
}

/** The message that tells the model how a call ended. */
export function resultMessage({ toolCallId, toolName, result, isError }: ToolEndEvent): ToolResultMessage {
  const { content, details, usage } = result;
  return {
    role: "toolResult",
    toolCallId,
    toolName,
    content,
    ...(details !== undefined && { details }),
    ...(usage && { usage }),
    isError,
    timestamp: now(),
  };
}
