import type { OperatorFunction } from "rxjs";
import type { AgentEvent, AgentMessage } from "../lib/agentEvents.js";
import type { EventInput } from "../lib/AssistantMessageEventStream.js";
import type { AssistantMessageEvent } from "../lib/events.js";
import { abortedError } from "../lib/failure.js";
import { fromEventInput } from "../lib/fromEventInput.js";
import { UNKNOWN_MODEL } from "../lib/MessageDraft.js";
import { shareRun } from "../lib/shareRun.js";
import type { AgentTool } from "../lib/tools.js";
import type { AgentOptions } from "./agent/options.js";
import { runAgent, type RunPlan } from "./agent/runAgent.js";

/** Options for `toAgentEvents`. */
export interface ToAgentEventsOptions extends AgentOptions {
  /** The tools to run. The model must be told of them too, in the context of each request. */
  readonly tools?: readonly AgentTool[];
  /** Gives each further response, from the messages that the run has added so far. */
  next?(messages: readonly AgentMessage[], signal: AbortSignal): EventInput;
}

/**
 * Turns one response into a run: its events become those of a message, inside a turn, inside `agent_start` and
 * `agent_end`. A source that errors gives a failed message, and one that completes early an aborted one.
 *
 * Given `tools` it runs the calls, and given `next` it goes on until the model stops calling. The result is then one
 * run that all subscribers share. Given neither it runs nothing, and leaves any calls to the caller.
 *
 * @example
 * const ask = (added: readonly Message[]) => stream(model, { tools, messages: [...history, ...added] });
 * ask([]).pipe(toAgentEvents({ tools, next: ask })).subscribe(render);
 */
export function toAgentEvents(options: ToAgentEventsOptions = {}): OperatorFunction<AssistantMessageEvent, AgentEvent> {
  const { tools, next } = options;
  return (source) => {
    const plan: RunPlan = {
      prompts: [],
      context: { messages: [], tools },
      options,
      extent: next ? "loop" : tools ? "turn" : "response",
      createResponder: (run, { added }) => {
        let requests = 0;
        return {
          model: UNKNOWN_MODEL,
          // eslint-disable-next-line require-yield -- This task has nothing to wait for.
          *request() {
            if (requests++ === 0) return source;
            if (run.aborted) throw abortedError();
            return fromEventInput(next!(added.slice(), run.signal), options.whenReady);
          },
        };
      },
    };
    return plan.extent === "response" ? runAgent(plan) : shareRun((cancelled$) => runAgent(plan, cancelled$));
  };
}
