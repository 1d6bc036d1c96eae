import { NEVER, noop, Observable } from "rxjs";
import { signalMistake, whenAborted } from "../../lib/abort.js";
import type { AgentEndEvent, AgentEvent, AgentMessage } from "../../lib/agentEvents.js";
import { describeError } from "../../lib/failure.js";
import { hasFailed, toolCallsOf, type AssistantMessage, type ToolResultMessage } from "../../lib/messages.js";
import type { AgentContext } from "../../lib/tools.js";
import { AgentRun, type Task } from "./AgentRun.js";
import { checkLimit, checkMessages, checkTools } from "./checks.js";
import type { AgentOptions, FinishedTurn } from "./options.js";
import { readResponse, type Responder } from "./readResponse.js";
import { runToolCalls } from "./runToolCalls.js";
import { Transcript } from "./Transcript.js";

/** The most responses in a run that sets no `maxTurns`. */
export const DEFAULT_MAX_TURNS = 100;

const CUT_SHORT =
  "The tool was not run: the response reached its token limit, so the call may be incomplete. Make it again, shorter if need be.";

/** A responder that may also act between turns. */
export interface TurnResponder extends Responder {
  afterTurn?(turn: FinishedTurn): Task;
}

/** All that one run is made from. */
export interface RunPlan {
  readonly prompts: readonly AgentMessage[];
  readonly context: AgentContext;
  readonly options: AgentOptions;
  /** How far the run goes: one response, that and its tool calls, or as many turns as it takes. */
  readonly extent: "response" | "turn" | "loop";
  readonly createResponder: (run: AgentRun, transcript: Transcript) => TurnResponder;
}

/** The one agent loop. It runs for each subscriber; unsubscribing, or a value from `cancelled$`, aborts it. */
export function runAgent(plan: RunPlan, cancelled$: Observable<void> = NEVER): Observable<AgentEvent> {
  return new Observable<AgentEvent>((subscriber) => {
    const run = new AgentRun(subscriber);
    let ended = false;
    const abort = (): void => {
      if (!ended) run.abort();
    };
    subscriber.add(abort);
    subscriber.add(cancelled$.subscribe(abort));
    // The first turn tells of a signal that is not one.
    subscriber.add(whenAborted(plan.options.signal).subscribe({ next: abort, error: noop }));
    run.spawn(new Turns(run, plan).all()).subscribe((end) => {
      ended = true;
      run.emit(end);
      subscriber.complete();
    });
  });
}

class Turns {
  private readonly options: AgentOptions;
  private readonly transcript: Transcript;
  private readonly responder: TurnResponder;

  constructor(
    private readonly run: AgentRun,
    private readonly plan: RunPlan,
  ) {
    this.options = plan.options;
    this.transcript = new Transcript(plan.context);
    this.responder = plan.createResponder(run, this.transcript);
  }

  *all(): Task<AgentEndEvent> {
    this.run.emit({ type: "agent_start" });
    const reason = yield* this.loop();
    return { type: "agent_end", messages: this.transcript.added, ...(reason && { reason }) };
  }

  private *loop(): Task<AgentEndEvent["reason"]> {
    const { run, options } = this;
    let open = () => this.openFirstTurn();
    for (let count = 1; ; count++) {
      const { turn, wantsAnswer } = yield* this.turn(open);
      if (run.aborted || turn.message.stopReason === "aborted") return "aborted";
      if (hasFailed(turn.message) || this.plan.extent !== "loop") return undefined;
      try {
        if (yield* this.shouldStop(turn)) return undefined;
        // The queues are left unread at the limit, so that what is in them is not lost.
        if (count >= (options.maxTurns ?? DEFAULT_MAX_TURNS)) return wantsAnswer ? "maxTurns" : undefined;
        let messages = yield* this.poll("getSteeringMessages");
        if (messages.length === 0 && !wantsAnswer) messages = yield* this.poll("getFollowUpMessages");
        if (messages.length === 0 && !wantsAnswer) return undefined;
        open = () => this.openTurn(messages);
      } catch (error) {
        if (run.aborted) return "aborted";
        // Only an assistant message can tell of a failure, so this one gets a turn of its own.
        open = () => {
          throw error;
        };
      }
    }
  }

  private *turn(open: () => Task): Task<{ turn: FinishedTurn; wantsAnswer: boolean }> {
    const { run, transcript } = this;
    run.emit({ type: "turn_start" });
    const message = yield* readResponse(run, this.responder, open);
    transcript.add(message);
    run.emit({ type: "message_end", message });

    const toolResults: ToolResultMessage[] = [];
    const runsTools = this.plan.extent !== "response" && !hasFailed(message) && toolCallsOf(message).length > 0;
    const wantsAnswer = runsTools ? yield* this.answerCalls(message, toolResults) : Boolean(message.paused);
    run.emit({ type: "turn_end", message, toolResults });

    const { added, context } = transcript;
    const { length } = added;
    const turn = {
      message,
      toolResults,
      context,
      get newMessages() {
        return added.slice(0, length);
      },
    };
    return { turn, wantsAnswer };
  }

  private *openFirstTurn(): Task {
    for (const prompt of checkMessages("the prompts", this.plan.prompts)) this.add(prompt);
    const mistake = signalMistake(this.options.signal);
    if (mistake) throw mistake;
    checkTools(this.plan.context.tools);
    checkLimit("maxTurns", this.options.maxTurns);
    checkLimit("toolConcurrency", this.options.toolConcurrency);
    yield* this.openTurn(yield* this.poll("getSteeringMessages"));
  }

  private *openTurn(messages: readonly AgentMessage[]): Task {
    for (const message of messages) this.add(message);
    yield* this.whenReady();
  }

  private *answerCalls(assistantMessage: AssistantMessage, toolResults: ToolResultMessage[]): Task<boolean> {
    const { run, options } = this;
    let refusal = assistantMessage.stopReason === "length" ? CUT_SHORT : undefined;
    try {
      yield* this.whenReady();
    } catch (error) {
      refusal = `The tool was not run: ${describeError(error)}`;
    }
    const batch = { run, options, assistantMessage, refusal, context: this.transcript.context };
    return yield* runToolCalls(batch, (result) => {
      toolResults.push(result);
      this.add(result);
    });
  }

  private *shouldStop(turn: FinishedTurn): Task<boolean> {
    const { shouldStopAfterTurn } = this.options;
    if (this.responder.afterTurn) yield* this.responder.afterTurn(turn);
    if (!shouldStopAfterTurn) return false;
    return yield* this.run.call(() => shouldStopAfterTurn({ ...turn, context: this.transcript.context }));
  }

  private *poll(queue: "getSteeringMessages" | "getFollowUpMessages"): Task<readonly AgentMessage[]> {
    const getMessages = this.options[queue];
    return getMessages ? checkMessages(queue, (yield* this.run.call(getMessages)) ?? []) : [];
  }

  private *whenReady(): Task {
    if (this.options.whenReady) yield* this.run.call(this.options.whenReady);
  }

  private add(message: AgentMessage): void {
    this.transcript.add(message);
    this.run.emit({ type: "message_start", message });
    this.run.emit({ type: "message_end", message });
  }
}
