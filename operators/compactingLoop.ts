import { concat, defer, ignoreElements, Observable, tap } from "rxjs";
import type { AgentMessage } from "../lib/agentEvents.js";
import { shareRun } from "../lib/shareRun.js";
import { subscribeWithin } from "../lib/subscribeWithin.js";
import type { AgentContext } from "../lib/tools.js";
import type { AgentLoopConfig, NextRequest } from "./agent/options.js";
import { prepareWith } from "./agent/prepareWith.js";
import { agentLoop } from "./agentLoop.js";
import { guardCompaction } from "./compaction/guardCompaction.js";
import { RunHistory, type Compactor, type RunEvent } from "./compaction/RunHistory.js";

/** Options for `compactingLoop`. */
export interface CompactingLoopConfig extends AgentLoopConfig {
  /** Asked before each request, with the reason `threshold`. After a failure it is not asked again in this run. */
  readonly compact: Compactor;
}

/**
 * `agentLoop` that offers its history for compaction before each request, so that a long tool loop stays within the
 * context window. The compaction's events come between the agent's. Pipe it through `toSessionEvents`.
 *
 * @example
 * const compact: Compactor = (messages, reason) => compactHistory({ ...context, messages }, { model, reason });
 * compactingLoop(prompts, context, { model, compact }).pipe(toSessionEvents());
 */
export function compactingLoop(
  prompts: string | AgentMessage | readonly AgentMessage[],
  context: AgentContext,
  { compact, ...config }: CompactingLoopConfig,
): Observable<RunEvent> {
  const history = new RunHistory(context.messages);
  let hasFailed = false;

  const run$ = new Observable<RunEvent>((subscriber) => {
    const next = (event: RunEvent): void => {
      history.observe(event);
      subscriber.next(event);
    };
    const prepareRequest = (request: NextRequest, signal: AbortSignal): Observable<Partial<NextRequest>> => {
      const before = history.messages;
      const compaction$ = guardCompaction(
        () => (hasFailed ? [] : compact([...before], "threshold")),
        "threshold",
        signal,
      );
      const prepared$ = defer(() => {
        const { messages } = history;
        const changes = messages === before ? {} : { context: { ...request.context, messages: [...messages] } };
        return prepareWith(config.prepareRequest, request, changes, signal);
      });
      const noteFailure = (event: RunEvent) => (hasFailed ||= event.type === "compaction_end" && !event.result);
      return concat(compaction$.pipe(tap(noteFailure), tap(next), ignoreElements()), prepared$);
    };
    const loop$ = agentLoop(prompts, context, { ...config, prepareRequest });
    subscribeWithin(subscriber, loop$, { next, complete: () => subscriber.complete() });
  });
  return shareRun(() => run$);
}
