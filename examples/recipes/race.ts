import { stream, type AssistantMessageEvent, type Context, type Model } from "rx-assistant";
import { defaultIfEmpty, filter, map, merge, mergeMap, take, type Observable } from "rxjs";

/**
 * The response of whichever model begins to answer first. The others are hung up on at that moment.
 * If they all fail before that, it is the first model's failure.
 *
 * RxJS's own `race` would pick the first to send `start`, which says nothing yet, or the first to fail.
 */
export function fastest(models: readonly [Model, ...Model[]], context: Context): Observable<AssistantMessageEvent> {
  const responses = models.map((model) => stream(model, context));
  const answering = responses.map((response) =>
    response.pipe(
      filter(({ type }) => type.endsWith("_delta") || type === "done"),
      map(() => response),
    ),
  );
  return merge(...answering).pipe(
    take(1),
    defaultIfEmpty(responses[0]!),
    // The winner is subscribed to again before `take` lets go of them all. It replays its past, with no new request.
    mergeMap((winner) => winner),
  );
}
