import { NEVER, Observable, type OperatorFunction } from "rxjs";
import { abortedError } from "../lib/failure.js";
import type { AgentSessionEvent } from "../lib/sessionEvents.js";
import { shareRun } from "../lib/shareRun.js";
import type { RunEvent } from "./compaction/RunHistory.js";
import { RunSupervisor, type SessionEventsOptions } from "./session/RunSupervisor.js";

/**
 * Passes agent events through, adds `willRetry` to `agent_end`, and ends with `agent_settled`.
 *
 * Given `resume`, it retries a response that failed for a passing reason, and with `compact` it recovers once from a
 * context overflow. The result is then one run, shared by all its subscribers.
 *
 * @example
 * const config = { model, maxRetries: 0 };
 * agentLoop(prompts, context, config).pipe(
 *   toSessionEvents({
 *     messages: context.messages,
 *     resume: (messages) => agentLoop([], { ...context, messages }, config),
 *   }),
 * );
 */
export function toSessionEvents(options: SessionEventsOptions = {}): OperatorFunction<RunEvent, AgentSessionEvent> {
  return (source) =>
    options.resume ? shareRun((cancelled$) => supervise(source, options, cancelled$)) : supervise(source, options);
}

/** `toSessionEvents` without the sharing, for a caller that subscribes once. */
export function supervise(
  source: Observable<RunEvent>,
  options: SessionEventsOptions,
  cancelled$: Observable<void> = NEVER,
): Observable<AgentSessionEvent> {
  return new Observable((subscriber) => {
    const supervisor = new RunSupervisor(subscriber, options);
    subscriber.add(cancelled$.subscribe(() => supervisor.stop(abortedError())));
    supervisor.follow(source);
  });
}
