import { tap, type Observable } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { EMPTY_STATE, type SessionState } from "../../lib/sessionState.js";
import { showView, type ViewOptions } from "./showView.js";
import { TerminalView } from "./TerminalView.js";
import type { ViewEvent } from "./Transcript.js";

/** Options for `renderToTerminal`. */
export interface RenderOptions extends ViewOptions {
  /** What came before the first event, such as `session.state`. Its last messages are shown first. */
  readonly initial?: Partial<SessionState>;
}

/**
 * Shows agent or session events on a terminal as they come, or as plain text on any other output.
 * Resolves when they have ended and all is written, or when the reader leaves, which unsubscribes.
 *
 * @example
 * await renderToTerminal(stream(model, context).pipe(toAgentEvents(), toSessionEvents()));
 */
export function renderToTerminal(events$: Observable<ViewEvent>, options: RenderOptions = {}): Promise<void> {
  const view = new TerminalView(options.output ?? process.stdout, { ...EMPTY_STATE, ...options.initial });
  return showView(view, events$.pipe(tap<ViewEvent>(refuseProviderEvent)), options);
}

// With no types to stop it, a provider's stream would be paid for and show nothing.
function refuseProviderEvent({ type }: AnyEvent): void {
  if (type !== "start" && type !== "error") return;
  throw new TypeError("renderToTerminal takes agent or session events. Pipe this stream through toAgentEvents().");
}
