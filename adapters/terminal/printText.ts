import { lastValueFrom, of, reduce, type Observable } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { textOf } from "../../lib/messages.js";
import { NO_ANSWER, reduceOutcome, type Outcome } from "./outcome.js";
import { writeAll, type Output } from "./output.js";
import { safeText } from "./safeText.js";

/**
 * Writes the text of the last answer, from any layer, once the run has ended. After a failure it writes nothing.
 * A pipe or a file gets the exact text. A terminal gets it with control characters made harmless, and a final newline.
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
    const text = textOf(outcome.message!);
    await writeAll(of(text), output, output.isTTY ? asLines : String);
  }
  return outcome;
}

function asLines(text: string): string {
  return safeText(text.endsWith("\n") ? text : `${text}\n`);
}
