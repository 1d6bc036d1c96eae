import type { BlockEvent } from "./events.js";
import type { JsonObject } from "./json.js";
import type { AssistantMessage, ImageContent, Message, TextContent, ToolResultMessage, Usage } from "./messages.js";

/** Add your own message types to this interface by declaration merging. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface CustomAgentMessages {}

/** A message in an agent's history: one that a model can read, or one of the application's own. */
export type AgentMessage = Message | CustomAgentMessages[keyof CustomAgentMessages];

/** What a tool gives back. */
export interface ToolResult<TDetails = unknown> {
  readonly content: readonly (TextContent | ImageContent)[];
  /** For the application; never sent to the model. */
  readonly details?: TDetails;
  /** Reports a failure to the model without throwing. */
  readonly isError?: boolean;
  /** What the tool itself spent on models. */
  readonly usage?: Usage;
  /** When every result of a turn says so, the model is not asked to answer them. */
  readonly terminate?: boolean;
}

interface ToolEventOf<TType extends string> {
  readonly type: TType;
  readonly toolCallId: string;
  readonly toolName: string;
}

/** One block event of the response that is streaming. */
export interface MessageUpdateEvent {
  readonly type: "message_update";
  readonly message: AssistantMessage;
  readonly assistantMessageEvent: BlockEvent;
}

/** Progress of one tool call, or of its approval. Each update replaces the one before. */
export interface ToolUpdateEvent extends ToolEventOf<"tool_execution_update"> {
  readonly args: JsonObject;
  readonly partialResult: ToolResult;
  /** `pending` until the call's next event: an `approved` update, or its `tool_execution_end`. */
  readonly approval?: "pending" | "approved";
}

/** The outcome of one tool call. */
export interface ToolEndEvent extends ToolEventOf<"tool_execution_end"> {
  readonly result: ToolResult;
  readonly isError: boolean;
  /** The call needed approval and was refused it. */
  readonly approval?: "denied";
}

/** The last event of a run. */
export interface AgentEndEvent {
  readonly type: "agent_end";
  /** The messages that the run added. */
  readonly messages: readonly AgentMessage[];
  /** What cut the run short, if anything did. A failure is told by the last message instead. */
  readonly reason?: "aborted" | "maxTurns";
}

/** Layer 2: the 10 events of one run. */
export type AgentEvent =
  | { readonly type: "agent_start" }
  | { readonly type: "turn_start" }
  | { readonly type: "message_start"; readonly message: AgentMessage }
  | MessageUpdateEvent
  | { readonly type: "message_end"; readonly message: AgentMessage }
  | (ToolEventOf<"tool_execution_start"> & { readonly args: JsonObject })
  | ToolUpdateEvent
  | ToolEndEvent
  | {
      readonly type: "turn_end";
      readonly message: AssistantMessage;
      readonly toolResults: readonly ToolResultMessage[];
    }
  | AgentEndEvent;
