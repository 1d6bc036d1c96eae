import { distinctUntilChanged, pipe, scan, type OperatorFunction } from "rxjs";
import type { AgentEvent } from "../lib/agentEvents.js";
import type { AgentSessionEvent } from "../lib/sessionEvents.js";
import { reduceState } from "../lib/sessionReducer.js";
import { EMPTY_STATE, type SessionState } from "../lib/sessionState.js";

/**
 * Folds agent or session events into the immutable state that a UI binds to, and emits it whenever it changes.
 *
 * @param initial What came before the first event, such as `{ messages }` or an earlier state.
 * @example
 * const state$ = agentLoop(prompts, context, config).pipe(throttleRender(), toState());
 */
export function toState(
  initial: Partial<SessionState> = {},
): OperatorFunction<AgentEvent | AgentSessionEvent, SessionState> {
  return pipe(scan(reduceState, { ...EMPTY_STATE, ...initial }), distinctUntilChanged());
}
