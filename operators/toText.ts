import { filter, map, pipe, scan, type OperatorFunction } from "rxjs";
import { deltaOf, type AnyEvent } from "../lib/anyEvent.js";
import type { DeltaEvent } from "../lib/events.js";
import type { AssistantMessage } from "../lib/messages.js";
import { blockAt, blockCount, changedBlocks } from "../lib/snapshots.js";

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
    scan<DeltaEvent, Joined, undefined>(joinText, undefined),
    map(({ before, partial, contentIndex }) => before + textBetween(partial, contentIndex, blockCount(partial))),
  );
}

/** A delta's place, and the text of the blocks before it, which is kept so that they are not joined again. */
type Joined = Pick<DeltaEvent, "partial" | "contentIndex"> & { readonly before: string };

function joinText(last: Joined | undefined, { partial, contentIndex }: DeltaEvent): Joined {
  const isStillRight =
    last && Math.min(contentIndex, changedBlocks(last.partial, partial)[0] ?? 0) >= last.contentIndex;
  const before = isStillRight
    ? last.before + textBetween(partial, last.contentIndex, contentIndex)
    : textBetween(partial, 0, contentIndex);
  return { partial, contentIndex, before };
}

function textBetween(message: AssistantMessage, start: number, end: number): string {
  let text = "";
  for (let index = start; index < end; index++) {
    const block = blockAt(message, index);
    if (block?.type === "text") text += block.text;
  }
  return text;
}

function textDeltaEvents(): OperatorFunction<AnyEvent, DeltaEvent> {
  return pipe(
    map(deltaOf),
    filter((event): event is DeltaEvent => event?.type === "text_delta"),
  );
}
