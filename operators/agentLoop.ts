import type { Observable } from "rxjs";
import type { AgentEvent, AgentMessage } from "../lib/agentEvents.js";
import type { StreamFnLike } from "../lib/AssistantMessageEventStream.js";
import { now } from "../lib/now.js";
import { shareRun } from "../lib/shareRun.js";
import type { AgentContext } from "../lib/tools.js";
import { ModelResponder } from "./agent/ModelResponder.js";
import type { AgentLoopConfig } from "./agent/options.js";
import { runAgent, type RunPlan } from "./agent/runAgent.js";

/**
 * Adds `prompts` to `context`, then asks the model and runs its tool calls until it stops calling.
 *
 * The run starts with its first subscriber, is shared by all, and is cancelled when the last one leaves. It never
 * errors, and always ends with `agent_end`, whose messages are what to append to the history.
 * `signal` and `streamFn` may be given in `config` or, as to Pi's `agentLoop`, after it.
 *
 * @example
 * agentLoop("Is it raining in Oslo?", { messages: [], tools: [weather] }, { model }).subscribe(render);
 */
export function agentLoop(
  prompts: string | AgentMessage | readonly AgentMessage[],
  context: AgentContext,
  config: AgentLoopConfig,
  signal?: AbortSignal,
  streamFn?: StreamFnLike,
): Observable<AgentEvent> {
  const options = { ...config, ...(signal && { signal }), ...(streamFn && { streamFn }) };
  const plan: RunPlan = {
    prompts: typeof prompts === "string" ? [{ role: "user", content: prompts, timestamp: now() }] : [prompts].flat(),
    // A caller may well append to its own array as the run's messages end.
    context: { ...context, messages: [...(context?.messages ?? [])] },
    options,
    extent: "loop",
    createResponder: (run, transcript) => new ModelResponder(run, transcript, options),
  };
  return shareRun((cancelled$) => runAgent(plan, cancelled$));
}

/** `agentLoop` with no new prompt: the model answers the history as it stands, as after a failure or `maxTurns`. */
export function agentLoopContinue(
  context: AgentContext,
  config: AgentLoopConfig,
  signal?: AbortSignal,
  streamFn?: StreamFnLike,
): Observable<AgentEvent> {
  return agentLoop([], context, config, signal, streamFn);
}
