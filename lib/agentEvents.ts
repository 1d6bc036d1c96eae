import type { BlockEvent } from "./events.js";
import type { JsonObject } from "./json.js";
import type { AssistantMessage, ImageContent, Message, TextContent, ToolResultMessage } from "./messages.js";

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

/** The last event of a run. */
export interface AgentEndEvent {
  readonly type: "agent_end";
  /** The messages that the run added. */
  readonly messages: readonly AgentMessage[];
}

/** Layer 2: the 10 events of one run. */
export type AgentEvent =
  | { readonly type: "agent_start" }
  | { readonly type: "turn_start" }
  | { readonly type: "message_start"; readonly message: AgentMessage }
  | MessageUpdateEvent
  | { readonly type: "message_end"; readonly message: AgentMessage }
  | (ToolEventOf<"tool_execution_start"> & { readonly args: JsonObject })
  | (ToolEventOf<"tool_execution_update"> & { readonly args: JsonObject; readonly partialResult: ToolResult })
  | (ToolEventOf<"tool_execution_end"> & { readonly result: ToolResult; readonly isError: boolean })
  | {
      readonly type: "turn_end";
      readonly message: AssistantMessage;
      readonly toolResults: readonly ToolResultMessage[];
    }
  | AgentEndEvent;
