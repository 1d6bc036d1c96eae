import type { Observable } from "rxjs";
import type { AgentMessage, ToolResult } from "./agentEvents.js";
import type { Eventually } from "./eventually.js";
import type { JsonObject } from "./json.js";
import type { AssistantMessage, ToolCall } from "./messages.js";
import type { Tool } from "./request.js";
import type { Schema } from "./schema.js";

/** Whether the calls of one response run together or one after another. */
export type ToolExecutionMode = "parallel" | "sequential";

/** An array or object that cannot be taken for a result, or for a Promise or stream of results. */
type ToolData = object & { readonly [K in "content" | "then" | "subscribe" | typeof Symbol.asyncIterator]?: never };

/** A result, or just its text, or data that the model reads as JSON. */
export type ToolOutput<TDetails = unknown> = ToolResult<TDetails> | string | number | boolean | ToolData;

/** A tool that the loop can run. `defineTool` infers `TArgs` from the schema. */
export interface AgentTool<
  TArgs = unknown,
  TDetails = unknown,
  TParameters extends Schema = Schema,
> extends Tool<TParameters> {
  /** A name for people. */
  readonly label?: string;
  /** `sequential` makes every call of a response that uses this tool run on its own. */
  readonly executionMode?: ToolExecutionMode;
  /** The longest that one call may run, not counting the wait for approval. 0 waits for ever. */
  readonly timeoutMs?: number;
  /** Whether a call must be approved before it runs. */
  // Taken from a method, so that a tool with typed arguments still fits in an `AgentTool[]`.
  readonly needsApproval?: boolean | { decide(args: TArgs): Eventually<boolean> }["decide"];
  /** Mends a copy of the model's arguments before they are validated. */
  prepareArguments?(args: JsonObject): unknown;
  /**
   * Runs one call, with validated arguments that are its own to change. To fail, throw.
   * Each value of an Observable or async iterable is an update, and the last is also the result.
   */
  execute(
    toolCallId: string,
    args: TArgs,
    signal: AbortSignal,
    onUpdate: (partialResult: ToolOutput<TDetails>) => void,
  ):
    | ToolOutput<TDetails>
    | void
    | PromiseLike<ToolOutput<TDetails> | void>
    | Observable<ToolOutput<TDetails>>
    | AsyncIterable<ToolOutput<TDetails>>;
}

/** What an agent knows and can do. It is never changed. */
export interface AgentContext {
  readonly systemPrompt?: string;
  readonly messages: readonly AgentMessage[];
  readonly tools?: readonly AgentTool[];
}

/** A call that is about to run. */
export interface BeforeToolCallContext {
  readonly assistantMessage: AssistantMessage;
  readonly toolCall: ToolCall;
  /** The validated arguments: the very object that the tool gets. */
  readonly args: unknown;
  readonly context: AgentContext;
}

/** With `block`, the tool does not run and the model reads `reason` as an error result. */
export interface BeforeToolCallResult {
  readonly block?: boolean;
  readonly reason?: string;
  /** The `terminate` of a blocked call's result. */
  readonly terminate?: boolean;
}

/** A call that has run. */
export interface AfterToolCallContext extends BeforeToolCallContext {
  readonly result: ToolResult;
  readonly isError: boolean;
}

/** A call that waits for someone's consent. Plain data. */
export interface ApprovalRequest {
  readonly toolCallId: string;
  readonly toolName: string;
  readonly args: JsonObject;
}

/** Only `true` and `{ approved: true }` let a call run. The model reads the `reason` of a denial. */
export type ApprovalAnswer = boolean | { readonly approved: boolean; readonly reason?: string };

/** How tool calls are run. A hook that throws gives its call an error result. */
export interface ToolOptions {
  /** `parallel` by default. */
  readonly toolExecution?: ToolExecutionMode;
  /** The most calls that run, or wait for approval, at once. No limit by default. */
  readonly toolConcurrency?: number;
  /** The `timeoutMs` of tools that have none. No limit by default. */
  readonly toolTimeoutMs?: number;
  /** Sees each valid call before it is approved or run, and may block it. */
  readonly beforeToolCall?: (
    call: BeforeToolCallContext,
    signal: AbortSignal,
  ) => Eventually<BeforeToolCallResult | undefined | void>;
  /** Sees what each tool gave or threw. The fields that it returns replace those of the result. */
  readonly afterToolCall?: (
    call: AfterToolCallContext,
    signal: AbortSignal,
  ) => Eventually<Partial<ToolResult> | undefined | void>;
  /** Answers for tools that have `needsApproval`. Without it they never run. */
  readonly requestApproval?: (request: ApprovalRequest, signal: AbortSignal) => Eventually<ApprovalAnswer>;
}
