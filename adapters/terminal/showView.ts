import {
  connect,
  distinctUntilChanged,
  EMPTY,
  endWith,
  fromEvent,
  ignoreElements,
  interval,
  map,
  merge,
  of,
  startWith,
  switchMap,
  takeUntil,
  tap,
  type Observable,
} from "rxjs";
import { throttleRender } from "../../operators/throttleRender.js";
import { isScreen, writeAll, type Output } from "./output.js";
import { SPINNER_MS } from "./statusRow.js";
import { LOOKS } from "./style.js";
import type { TerminalView } from "./TerminalView.js";
import type { ViewEvent } from "./Transcript.js";

/** What the view and the chat both take. */
export interface ViewOptions {
  /** `process.stdout` by default. */
  readonly output?: Output;
  /** Lines of your own to put in the transcript. Anything else written to the terminal would spoil the live rows. */
  readonly notes$?: Observable<string>;
}

/** Keeps an output showing `view` until the events end. `edits$` emits when something else has changed the view. */
export async function showView(
  view: TerminalView,
  events$: Observable<ViewEvent>,
  { output = process.stdout, notes$ = EMPTY }: ViewOptions,
  edits$: Observable<unknown> = EMPTY,
): Promise<void> {
  const changes$ = events$.pipe(
    throttleRender(),
    tap((event) => view.receive(event)),
    connect((received$) => {
      const ticks$ = received$.pipe(
        startWith(null),
        map(() => view.state.status !== "idle" && isScreen(output)),
        distinctUntilChanged(),
        switchMap((isBusy) => (isBusy ? interval(SPINNER_MS) : EMPTY)),
      );
      const noted$ = notes$.pipe(tap((note) => view.transcript.say(LOOKS.note, note)));
      const others$ = merge(ticks$, noted$, edits$, fromEvent(output, "resize"));
      return merge(received$, others$.pipe(takeUntil(received$.pipe(ignoreElements(), endWith(null)))));
    }),
    startWith(null),
  );

  // A frame is drawn when it can be written, so a burst of changes, or a slow terminal, gets one.
  let isStale = false;
  const draw = (): string => {
    if (!isStale) return "";
    isStale = false;
    return view.draw();
  };
  try {
    await writeAll(changes$.pipe(tap(() => (isStale = true))), output, draw);
  } finally {
    if (output.writable) await writeAll(of(view.close()), output, String);
  }
}
