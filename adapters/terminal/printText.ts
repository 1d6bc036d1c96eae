import { lastValueFrom, of, reduce, type Observable } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { textOf } from "../../lib/messages.js";
import { NO_ANSWER, reduceOutcome, type Outcome } from "./outcome.js";
import { writeAll, type Output } from "./output.js";
import { safeText } from "./safeText.js";

/**
 * Writes the text of the last answer, from any layer, once the run has ended. After a failure it writes nothing.
 * The last line is ended with a newline. A terminal gets control characters made harmless; a pipe gets them as they are.
 *
 * @example
 * const { errorMessage } = await printText(stream(model, context));
 */
export async function printText(
  events$: Observable<AnyEvent>,
  { output = process.stdout }: { readonly output?: Output } = {},
): Promise<Outcome> {
  const outcome = await lastValueFrom(events$.pipe(reduce(reduceOutcome, NO_ANSWER)));
  if (outcome.errorMessage === undefined) {
    await writeAll(of(asLines(textOf(outcome.message!))), output, output.isTTY ? safeText : String);
  }
  return outcome;
}

function asLines(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
