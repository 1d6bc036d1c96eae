import { defer, from, isObservable, last, map, mergeMap, Observable, of, tap, throwIfEmpty, timer } from "rxjs";
import type { ToolResult } from "../../lib/agentEvents.js";
import { fromAsyncIterable, isAsyncIterable } from "../../lib/fromAsyncIterable.js";
import { LONGEST_TIMER_MS } from "../../lib/longestTimer.js";
import { toToolResult } from "../../lib/toolResult.js";
import type { AgentTool } from "../../lib/tools.js";
import { isPromiseLike } from "../../lib/whenReady.js";

/** One run of a tool. */
interface Execution {
  readonly tool: AgentTool;
  readonly toolCallId: string;
  readonly args: unknown;
  readonly timeoutMs: number;
  readonly onUpdate: (partialResult: ToolResult) => void;
}

/** Emits the tool's result, or fails as it does. Timing out or unsubscribing aborts its signal, and silences it. */
export function executeTool({ tool, toolCallId, args, timeoutMs, onUpdate }: Execution): Observable<ToolResult> {
  return new Observable<ToolResult>((subscriber) => {
    const controller = new AbortController();
    let finished = false;
    const finish = (): void => void (finished = true);
    subscriber.add(() => {
      if (!finished) controller.abort();
    });
    if (timeoutMs > 0 && timeoutMs <= LONGEST_TIMER_MS) {
      const timeOut = () => subscriber.error(new Error(`Tool ${tool.name} timed out after ${timeoutMs} ms.`));
      subscriber.add(timer(timeoutMs).subscribe(timeOut));
    }

    const update = (output: unknown): void => {
      if (!finished && !subscriber.closed) onUpdate(toToolResult(output));
    };
    defer(() => resultOf(tool.execute(toolCallId, args, controller.signal, update), onUpdate))
      .pipe(tap({ next: finish, error: finish }))
      .subscribe(subscriber);
  });
}

function resultOf(output: unknown, onUpdate: (partialResult: ToolResult) => void): Observable<ToolResult> {
  if (isPromiseLike(output)) return from(output).pipe(mergeMap((value) => resultOf(value, onUpdate)));
  if (!isObservable(output) && !isAsyncIterable(output)) return of(toToolResult(output));
  return (isObservable(output) ? output : fromAsyncIterable(output)).pipe(
    map(toToolResult),
    tap(onUpdate),
    throwIfEmpty(() => new Error("The tool finished without a result.")),
    last(),
  );
}
