import { filter, map, pipe, type OperatorFunction } from "rxjs";
import { deltaOf, type AnyEvent } from "../lib/anyEvent.js";
import type { DeltaEvent } from "../lib/events.js";
import { textOf } from "../lib/messages.js";

/**
 * Emits each new piece of answer text, from any layer. Thinking and tool arguments are left out.
 *
 * @example
 * stream(model, context).pipe(toTextDeltas()).subscribe((text) => process.stdout.write(text));
 */
export function toTextDeltas(): OperatorFunction<AnyEvent, string> {
  return pipe(
    textDeltaEvents(),
    map(({ delta }) => delta),
  );
}

/**
 * Emits the text of the current response each time that it grows, from any layer.
 * The next response of a run, or a retry, starts again from its own first word.
 *
 * @example
 * const answer$ = stream(model, context).pipe(throttleRender(), toText());
 */
export function toText(): OperatorFunction<AnyEvent, string> {
  return pipe(
    textDeltaEvents(),
    map(({ partial }) => textOf(partial)),
  );
}

function textDeltaEvents(): OperatorFunction<AnyEvent, DeltaEvent> {
  return pipe(
    map(deltaOf),
    filter((event): event is DeltaEvent => event?.type === "text_delta"),
  );
}
