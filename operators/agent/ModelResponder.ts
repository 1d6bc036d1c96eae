import type { Observable } from "rxjs";
import type { AgentMessage } from "../../lib/agentEvents.js";
import { optionsFor } from "../../lib/callProvider.js";
import { getDefaultStreamFn } from "../../lib/defaultStreamFn.js";
import type { AssistantMessageEvent } from "../../lib/events.js";
import { abortedError, FailureError } from "../../lib/failure.js";
import { fromEventInput } from "../../lib/fromEventInput.js";
import type { Message } from "../../lib/messages.js";
import type { Model, ThinkingLevel } from "../../lib/model.js";
import type { Context, StreamOptions } from "../../lib/request.js";
import type { AgentRun, Task } from "./AgentRun.js";
import { checkMessages, checkTools } from "./checks.js";
import type { AgentLoopConfig, FinishedTurn, NextRequest } from "./options.js";
import type { TurnResponder } from "./runAgent.js";
import { withMessages, type Transcript } from "./Transcript.js";

/** Makes the requests of `agentLoop`: from the history, through the application's hooks, to the provider. */
export class ModelResponder implements TurnResponder {
  model: Model;

  private thinkingLevel: ThinkingLevel | undefined;

  constructor(
    private readonly run: AgentRun,
    private readonly transcript: Transcript,
    private readonly config: AgentLoopConfig,
  ) {
    this.model = config.model;
    this.thinkingLevel = config.reasoning;
  }

  *request(): Task<Observable<AssistantMessageEvent>> {
    const { run, transcript } = this;
    const { prepareRequest, streamFn = getDefaultStreamFn() } = this.config;
    if (!streamFn) {
      const advice = 'Pass streamFn, call setDefaultStreamFn, or import "rx-assistant", which sets one.';
      throw new FailureError("invalid_request", `There is no provider to ask. ${advice}`);
    }
    if (prepareRequest) {
      const request = { context: transcript.context, model: this.model, thinkingLevel: this.thinkingLevel };
      this.apply(yield* run.call(() => prepareRequest(request, run.signal)));
    }
    if (!this.model) throw new FailureError("invalid_request", "There is no model to ask. Pass one in the config.");
    const context = yield* this.context();
    const options = yield* this.options();
    if (run.aborted) throw abortedError();
    return fromEventInput(streamFn(this.model, context, options), options.whenReady);
  }

  *afterTurn(turn: FinishedTurn): Task {
    const { prepareNextTurn } = this.config;
    if (prepareNextTurn) this.apply(yield* this.run.call(() => prepareNextTurn(turn)));
  }

  private apply(update: Partial<NextRequest> | undefined | void): void {
    if (!update) return;
    checkTools(update.context?.tools);
    if (update.context) this.transcript.replace(update.context);
    this.model = update.model ?? this.model;
    this.thinkingLevel = update.thinkingLevel ?? this.thinkingLevel;
  }

  private *context(): Task<Context> {
    const { context } = this.transcript;
    const { transformContext, convertToLlm } = this.config;
    if (!transformContext && !convertToLlm) return withMessages(context, () => forModel(context.messages));
    let messages = context.messages;
    if (transformContext) {
      messages = yield* this.run.call(() => transformContext([...context.messages], this.run.signal));
      checkMessages("transformContext", messages);
    }
    if (!convertToLlm) return withMessages(context, () => forModel(messages));
    const converted = checkMessages("convertToLlm", yield* this.run.call(() => convertToLlm([...messages])));
    return withMessages(context, () => converted);
  }

  private *options(): Task<StreamOptions> {
    const { model, thinkingLevel, run } = this;
    const { model: firstModel, getApiKey, ...rest } = this.config;
    const apiKey = getApiKey && (yield* run.call(() => getApiKey(model.provider)));
    return {
      ...optionsFor(model, firstModel ?? model, rest),
      ...(apiKey && { apiKey }),
      ...(thinkingLevel && { reasoning: thinkingLevel }),
      signal: run.signal,
    };
  }
}

function forModel(messages: readonly AgentMessage[]): Message[] {
  // Copying is several times cheaper than filtering, and most histories have nothing to leave out.
  return messages.some((message) => !isForModel(message))
    ? messages.filter(isForModel)
    : (messages.slice() as Message[]);
}

function isForModel(message: AgentMessage): message is Message {
  const role: string = message.role;
  return role === "assistant" || role === "toolResult" || role === "user" || role === "system";
}
