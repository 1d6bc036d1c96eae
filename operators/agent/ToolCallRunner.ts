import { defer, Observable } from "rxjs";
import type { ToolEndEvent, ToolResult, ToolUpdateEvent } from "../../lib/agentEvents.js";
import { copyData } from "../../lib/copyData.js";
import { fromEventually } from "../../lib/eventually.js";
import { describeError } from "../../lib/failure.js";
import type { JsonObject } from "../../lib/json.js";
import type { AssistantMessage, ToolCall } from "../../lib/messages.js";
import { errorResult, toToolResult } from "../../lib/toolResult.js";
import type { AgentContext, AgentTool, ApprovalAnswer, BeforeToolCallContext, ToolOptions } from "../../lib/tools.js";
import { validate } from "../../lib/validate.js";
import { firstOf, type AgentRun, type Task } from "./AgentRun.js";
import { executeTool } from "./executeTool.js";

/** What the calls of one response have in common. */
export interface ToolBatch {
  readonly run: AgentRun;
  readonly options: ToolOptions;
  readonly context: AgentContext;
  readonly assistantMessage: AssistantMessage;
  /** Why none of the calls may run. */
  readonly refusal: string | undefined;
}

const NO_CONTENT: ToolResult = { content: [] };

/** Takes one call from its `tool_execution_start` to its `tool_execution_end`, which it reaches whatever happens. */
export class ToolCallRunner {
  readonly tool: AgentTool | undefined;
  /** Set once the call has ended. */
  outcome: ToolEndEvent | undefined;

  private readonly run: AgentRun;
  private readonly identity: { readonly toolCallId: string; readonly toolName: string };
  private args: unknown;

  constructor(
    private readonly batch: ToolBatch,
    private readonly toolCall: ToolCall,
  ) {
    this.run = batch.run;
    this.tool = batch.context.tools?.find(({ name }) => name === toolCall.name);
    this.identity = { toolCallId: toolCall.id, toolName: toolCall.name };
  }

  /** Starts the call and checks it. One that may not run ends here. */
  *prepare(): Task {
    this.run.emit({ type: "tool_execution_start", ...this.identity, args: this.toolCall.arguments });
    try {
      yield* this.validate();
      const { beforeToolCall } = this.batch.options;
      const verdict = beforeToolCall && (yield* this.run.call(() => beforeToolCall(this.describe(), this.run.signal)));
      if (!verdict?.block) return;
      const result = errorResult(verdict.reason || "The call was blocked.");
      this.end(verdict.terminate ? { ...result, terminate: true } : result);
    } catch (error) {
      this.end(this.failure(error));
    }
  }

  /** Gets approval and runs the tool, unless the call has already ended. */
  *finish(): Task {
    if (this.outcome) return;
    try {
      const denial = yield* this.seekApproval();
      if (denial) this.end(errorResult(denial), "denied");
      else this.end(yield* this.review(yield* this.execute()));
    } catch (error) {
      this.end(this.failure(error));
    }
  }

  private *validate(): Task {
    const { tool, toolCall, batch } = this;
    if (batch.refusal) throw new Error(batch.refusal);
    if (!tool) {
      const names = batch.context.tools?.map(({ name }) => name).join(", ");
      throw new Error(`Tool ${toolCall.name} not found. Available tools: ${names || "none"}.`);
    }
    if (toolCall.argumentsError) throw new Error(`The tool was not run. ${toolCall.argumentsError}`);
    const verdict = yield* this.run.call(() => {
      const args = copyData(toolCall.arguments) as JsonObject;
      return validate(tool.parameters, tool.prepareArguments ? copyData(tool.prepareArguments(args)) : args);
    });
    if (verdict.problems !== undefined)
      throw new Error(`Invalid arguments for tool ${tool.name}:\n${verdict.problems}`);
    this.args = verdict.value;
  }

  /** Gives the text of the denial, if the call may not run. */
  private *seekApproval(): Task<string | undefined> {
    const { run } = this;
    const tool = this.tool!;
    const { needsApproval } = tool;
    if (!needsApproval) return undefined;
    // A check that ends without an answer must not wave the call through.
    if (typeof needsApproval === "function" && (yield* run.call(() => needsApproval.call(tool, this.args))) === false) {
      return undefined;
    }
    const { requestApproval } = this.batch.options;
    if (!requestApproval) return "The tool was not run: it needs approval, and there is no one to ask.";

    let announced = false;
    const request = { ...this.identity, args: this.toolCall.arguments };
    const answer$ = new Observable<ApprovalAnswer>((subscriber) => {
      // The question is put first, so that a subscriber can answer the moment that it sees the event.
      defer(() => fromEventually(requestApproval(request, run.signal))).subscribe(subscriber);
      announced = !subscriber.closed;
      if (announced) this.update(NO_CONTENT, "pending");
    });
    const answer = yield* firstOf(run.untilAborted(answer$));
    const { approved, reason } = typeof answer === "object" && answer ? answer : { approved: answer, reason: "" };
    if (approved !== true) return `The call was denied, and the tool was not run.${reason ? ` ${reason}` : ""}`;
    if (announced) this.update(NO_CONTENT, "approved");
    return undefined;
  }

  private *execute(): Task<ToolResult> {
    const tool = this.tool!;
    const result$ = executeTool({
      tool,
      toolCallId: this.toolCall.id,
      args: this.args,
      timeoutMs: tool.timeoutMs ?? this.batch.options.toolTimeoutMs ?? 0,
      onUpdate: (partialResult) => this.update(partialResult),
    });
    try {
      return yield* firstOf(this.run.untilAborted(result$));
    } catch (error) {
      return this.failure(error);
    }
  }

  private *review(result: ToolResult): Task<ToolResult> {
    const { afterToolCall } = this.batch.options;
    if (!afterToolCall) return result;
    // The hook gets a copy, since the result of an Observable has been emitted as an update.
    const call = { ...this.describe(), result: toToolResult(result), isError: Boolean(result.isError) };
    const changes = yield* this.run.call(() => afterToolCall(call, this.run.signal));
    return toToolResult({ ...call.result, ...(copyData(changes) as Partial<ToolResult>) });
  }

  private describe(): BeforeToolCallContext {
    const { assistantMessage, context } = this.batch;
    return { assistantMessage, toolCall: this.toolCall, args: this.args, context };
  }

  private failure(error: unknown): ToolResult {
    return errorResult(this.run.aborted ? "The call was aborted." : describeError(error));
  }

  private update(partialResult: ToolResult, approval?: ToolUpdateEvent["approval"]): void {
    const args = this.toolCall.arguments;
    this.run.emit({
      type: "tool_execution_update",
      ...this.identity,
      args,
      partialResult,
      ...(approval && { approval }),
    });
  }

  private end({ isError, ...result }: ToolResult, approval?: "denied"): void {
    this.outcome = {
      type: "tool_execution_end",
      ...this.identity,
      result,
      isError: Boolean(isError),
      ...(approval && { approval }),
    };
    this.run.emit(this.outcome);
  }
}
