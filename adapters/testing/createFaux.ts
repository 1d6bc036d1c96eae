import { asyncScheduler, Subscription } from "rxjs";
import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { buildStream } from "../../lib/buildStream.js";
import { FailureError } from "../../lib/failure.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { textOf } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import { now } from "../../lib/now.js";
import type { Context, StreamOptions, WhenReady } from "../../lib/request.js";
import { isPromiseLike } from "../../lib/whenReady.js";
import { applyStep, fixIdentity } from "./applyStep.js";
import { createPlanner, responseTo, type ReplyPlan } from "./planReply.js";
import { replySteps } from "./replySteps.js";
import type { Pacing, Script, ScriptedResponse } from "./script.js";

/** A request that the faux provider received. */
export interface FauxRequest {
  /** Its place among the requests, from 0. */
  readonly index: number;
  readonly model: Model;
  /** As it was when the request started. */
  readonly context: Context;
  readonly options: StreamOptions;
  /** The text of the last message. */
  readonly prompt: string;
  /** When it started: the frame, under `TestScheduler.run`. */
  readonly time: number;
  /** Whether it was aborted, or left by its last consumer, before its end. */
  readonly aborted: boolean;
}

/** Options for `createFaux`. */
export interface FauxOptions extends Pacing {
  readonly responses: Script<FauxRequest>;
  /** Fields to put over the faux model's, such as `cost` or `contextWindow`. */
  readonly model?: Partial<Model>;
}

/** A scripted provider. Spread it into the config of `agentLoop` or `createSession`. */
export interface Faux {
  readonly model: Model;
  readonly streamFn: StreamFn;
  /** The requests so far. One is added when a stream gets its first consumer. */
  readonly requests: readonly FauxRequest[];
}

/** The model of the faux provider, and of events made from a diagram. */
export const FAUX_MODEL: Model = { id: "faux", api: "faux", provider: "faux", baseUrl: "faux:" };

/**
 * A provider that answers from a script, through the real message builder.
 *
 * It is synchronous unless it is paced, and then it runs in virtual time under `TestScheduler.run`.
 * It never retries by itself, and its messages have the timestamp 0.
 *
 * @example
 * const { model, streamFn } = createFaux({ responses: [rateLimit(1000), toolCall("now"), "It is noon."] });
 */
export function createFaux({ responses, model, ...pacing }: FauxOptions): Faux {
  const requests: FauxRequest[] = [];
  const plan = createPlanner(pacing);
  const lengthOf = createCounter();

  const streamFn: StreamFn = (model, context, options = {}) =>
    buildStream(
      model,
      (builder, whenReady) => {
        const index = requests.length;
        fixIdentity(builder, `response_${index + 1}`);
        const prompt = textOf(context.messages.at(-1) ?? { content: "" });
        // A caller may go on to append to its array.
        const received = { ...context, messages: [...context.messages] };
        const request = { index, model, context: received, options, prompt, time: now(), aborted: false };
        requests.push(request);

        const player = new Player(builder, whenReady, options.idleTimeoutMs);
        const play = (response: ScriptedResponse) => player.play(plan(response, lengthOf(received)));
        const response = responseTo(responses, request);
        if (isPromiseLike(response)) player.after(response, play);
        else play(response);
        return () => {
          request.aborted = !player.finished;
          player.stop();
        };
      },
      options,
    );

  return { model: { ...FAUX_MODEL, ...model }, streamFn, requests };
}

/** Counts the characters of each context in turn. The messages that it shares with the one before are not read again. */
function createCounter(): (context: Context) => number {
  let previous: Context["messages"] = [];
  const totals = [0];
  return ({ systemPrompt = "", messages }) => {
    let index = 0;
    while (index < messages.length && messages[index] === previous[index]) index++;
    for (; index < messages.length; index++) totals[index + 1] = totals[index]! + textOf(messages[index]!).length;
    previous = messages;
    return systemPrompt.length + totals[index]!;
  };
}

class Player {
  /** Whether the reply reached its own end. */
  finished = false;
  private timer = Subscription.EMPTY;

  constructor(
    private readonly builder: MessageBuilder,
    private readonly whenReady: WhenReady,
    private readonly idleTimeoutMs: number | undefined,
  ) {}

  play(plan: ReplyPlan): void {
    const steps = replySteps(plan);
    let step = steps.next();
    // A loop, so that an unpaced reply of any length keeps the stack flat.
    const advance = (): void => {
      while (!step.done && !this.builder.ended) {
        this.finished = step.value.type === "done" || step.value.type === "fail";
        applyStep(this.builder, step.value, plan.usage);
        step = steps.next();
        if (step.done || this.builder.ended) break;
        if (plan.intervalMs > 0) return this.wait(plan.intervalMs, advanceWhenReady);
        const pause = this.whenReady();
        if (pause) return this.after(pause, advance);
      }
      if (!this.builder.ended) this.wait(Infinity, advance);
    };
    const advanceWhenReady = (): void => {
      const pause = this.whenReady();
      if (pause) this.after(pause, advance);
      else advance();
    };
    if (plan.delayMs > 0) this.wait(plan.delayMs, advance);
    else advance();
  }

  after<T>(promise: PromiseLike<T>, action: (value: T) => void): void {
    promise.then(
      (value) => this.attempt(() => action(value)),
      (error: unknown) => this.fail(error),
    );
  }

  stop(): void {
    this.timer.unsubscribe();
  }

  private wait(ms: number, action: () => void): void {
    const limit = this.idleTimeoutMs || Infinity;
    const timeOut = () => this.fail(new FailureError("timeout", `The request timed out after ${limit} ms of silence.`));
    if (ms > limit) this.timer = asyncScheduler.schedule(timeOut, limit);
    else if (ms < Infinity) this.timer = asyncScheduler.schedule(() => this.attempt(action), ms);
  }

  private attempt(action: () => void): void {
    try {
      if (!this.builder.ended) action();
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    this.finished = true;
    this.builder.fail(error);
  }
}
