import { hasFailed, stream, textOf, type Model } from "rx-assistant";
import { from, map, mergeMap, type Observable } from "rxjs";

export type Summary = { readonly index: number } & ({ readonly text: string } | { readonly errorMessage?: string });

/**
 * Summarises documents a few at a time, and emits each summary as it is ready. One failure does not stop the rest.
 * Unsubscribing hangs up on the requests in progress and sends no more.
 */
export function summarise(documents: readonly string[], model: Model, concurrency = 4): Observable<Summary> {
  const systemPrompt = "Summarise the document in one sentence.";
  return from(documents).pipe(
    mergeMap(
      (content, index) =>
        stream(model, { systemPrompt, messages: [{ role: "user", content }] }).result$.pipe(
          map((message) =>
            hasFailed(message) ? { index, errorMessage: message.errorMessage } : { index, text: textOf(message) },
          ),
        ),
      concurrency,
    ),
  );
}
