import type { AgentMessage } from "../../lib/agentEvents.js";
import type { StreamFnLike } from "../../lib/AssistantMessageEventStream.js";
import type { Eventually } from "../../lib/eventually.js";
import type { AssistantMessage, Message, ToolResultMessage } from "../../lib/messages.js";
import type { Model, ThinkingLevel } from "../../lib/model.js";
import type { StreamOptions, WhenReady } from "../../lib/request.js";
import type { AgentContext, ToolOptions } from "../../lib/tools.js";

/** A turn that has just ended. */
export interface FinishedTurn {
  readonly message: AssistantMessage;
  readonly toolResults: readonly ToolResultMessage[];
  /** The history, with this turn in it. */
  readonly context: AgentContext;
  /** The messages that the run has added. */
  readonly newMessages: readonly AgentMessage[];
}

/** What `toAgentEvents` and `agentLoop` both take. A hook that throws ends the run with a failed message. */
export interface AgentOptions extends ToolOptions {
  /** Aborting ends the run at once, with its closing events. */
  readonly signal?: AbortSignal;
  /** The most responses in one run. 100 by default. */
  readonly maxTurns?: number;
  /** Asked before each request, and before the tools of each response. */
  readonly whenReady?: WhenReady;
  /** Messages to add before the next request. Asked at the start, and after each turn that another may follow. */
  readonly getSteeringMessages?: () => Eventually<readonly AgentMessage[] | undefined>;
  /** Messages to go on with. Asked when the run would otherwise end. */
  readonly getFollowUpMessages?: () => Eventually<readonly AgentMessage[] | undefined>;
  /** Asked after each turn that did not fail. `true` ends the run before either queue is read. */
  readonly shouldStopAfterTurn?: (turn: FinishedTurn) => Eventually<boolean>;
}

/** What the next request will be made with. */
export interface NextRequest {
  readonly context: AgentContext;
  readonly model: Model;
  readonly thinkingLevel: ThinkingLevel | undefined;
}

/** Options for `agentLoop`. Those of a request are passed on to each request. */
export interface AgentLoopConfig extends AgentOptions, Omit<StreamOptions, keyof AgentOptions> {
  readonly model: Model;
  /** The provider. By default, the one given to `setDefaultStreamFn`. */
  readonly streamFn?: StreamFnLike;
  /** Runs before each request, the first included. What it returns holds for the rest of the run. */
  readonly prepareRequest?: (
    request: NextRequest,
    signal: AbortSignal,
  ) => Eventually<Partial<NextRequest> | undefined | void>;
  /** Like `prepareRequest`, but it runs after each turn that did not fail, and sees that turn. */
  readonly prepareNextTurn?: (turn: FinishedTurn) => Eventually<Partial<NextRequest> | undefined | void>;
  /** Prunes or extends the messages of one request. The history is not changed. */
  readonly transformContext?: (messages: AgentMessage[], signal: AbortSignal) => Eventually<readonly AgentMessage[]>;
  /** Turns the application's own messages into ones that a model can read. By default they are left out. */
  readonly convertToLlm?: (messages: AgentMessage[]) => Eventually<readonly Message[]>;
  /** The key for each request, ahead of `apiKey`. Use it when a run may move between providers. */
  readonly getApiKey?: (provider: string) => Eventually<string | undefined>;
}
