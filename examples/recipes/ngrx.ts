import { inject, InjectionToken } from "@angular/core";
import { Actions, createEffect, ofType } from "@ngrx/effects";
import { createActionGroup, createFeatureSelector, createReducer, emptyProps, on, props, Store } from "@ngrx/store";
import { agentLoop, EMPTY_STATE, reduceState, throttleRender } from "rx-assistant";
import type { AgentEvent, AgentLoopConfig, AgentMessage, SessionState } from "rx-assistant";
import { exhaustMap, finalize, map, withLatestFrom } from "rxjs";

export const AGENT_CONFIG = new InjectionToken<AgentLoopConfig>("agent config");

export const chatActions = createActionGroup({
  source: "Chat",
  events: { asked: props<{ prompt: string }>(), stopped: emptyProps(), received: props<{ event: AgentEvent }>() },
});

/** Events and state are immutable plain data, so NgRx's runtime checks can all stay on. */
export const chatReducer = createReducer(
  EMPTY_STATE,
  on(chatActions.received, (state, { event }) => reduceState(state, event)),
);

export const selectChat = createFeatureSelector<SessionState>("chat");

/** Failures are events, so the effect needs no `catchError` to stay alive. */
export const answer = createEffect(
  (actions$ = inject(Actions), store = inject(Store), config = inject(AGENT_CONFIG)) =>
    actions$.pipe(
      ofType(chatActions.asked),
      withLatestFrom(store.select(selectChat)),
      exhaustMap(([{ prompt }, chat]) => {
        // `takeUntil` would also cancel, but a signal lets the closing events through to the reducer.
        const stop = new AbortController();
        const stopping = actions$.pipe(ofType(chatActions.stopped)).subscribe(() => stop.abort());
        // Only a session adds other kinds of message to the state.
        const messages = chat.messages as readonly AgentMessage[];
        return agentLoop(prompt, { messages }, { ...config, signal: stop.signal }).pipe(
          finalize(() => stopping.unsubscribe()),
        );
      }),
      throttleRender(),
      map((event) => chatActions.received({ event })),
    ),
  { functional: true },
);
