import { from, isObservable, mergeMap, of, type Observable } from "rxjs";
import { AssistantMessageEventStream, type EventInput } from "./AssistantMessageEventStream.js";
import type { AssistantMessageEvent } from "./events.js";
import { FailureError } from "./failure.js";
import { isJsonObject } from "./json.js";
import type { ModelIdentity } from "./model.js";
import type { StreamOptions, WhenReady } from "./request.js";
import { subscribeWithin } from "./subscribeWithin.js";
import { isPromiseLike } from "./whenReady.js";

/** Starts a response. `signal` is aborted when it should stop; `whenReady` says when its consumers can take more. */
export type StreamSetup = (signal: AbortSignal, whenReady: WhenReady) => EventInput;

/**
 * Makes a lawful stream of any source of events.
 *
 * `setup` runs once, for the first consumer. Whether it throws, rejects, errors, stops short or ignores its signal,
 * the stream ends with one terminal event that keeps the content so far.
 *
 * @example
 * const withToken: StreamFn = (model, context, options) =>
 *   lazyStream(
 *     model,
 *     async (signal, whenReady) => stream(model, context, { ...options, apiKey: await token(), signal, whenReady }),
 *     options,
 *   );
 */
export function lazyStream(
  model: ModelIdentity,
  setup: StreamSetup,
  options?: Pick<StreamOptions, "signal" | "whenReady">,
): AssistantMessageEventStream {
  return new AssistantMessageEventStream(
    model,
    (guard, whenReady) => {
      const controller = new AbortController();
      guard.onStop = () => controller.abort();
      subscribeWithin(guard.lifetime, toObservable(setup(controller.signal, whenReady), whenReady), {
        next: (event) => guard.receive(event),
        error: (error: unknown) => guard.fail(error),
        complete: () =>
          guard.fail(new FailureError("protocol", "The stream ended early, without a done or error event.")),
      });
    },
    options,
  );
}

function toObservable(input: unknown, whenReady: WhenReady): Observable<AssistantMessageEvent> {
  if (isObservable(input)) return input as Observable<AssistantMessageEvent>;
  if (isPromiseLike(input)) return from(input).pipe(mergeMap((source) => toObservable(source, whenReady)));
  const events = input as AsyncIterable<AssistantMessageEvent>;
  if (typeof events?.[Symbol.asyncIterator] === "function") return from(paced(events, whenReady));
  // A Promise of one event is an ObservableInput too.
  return isJsonObject(input) && "type" in input ? of(input as unknown as AssistantMessageEvent) : from(events);
}

async function* paced<T>(source: AsyncIterable<T>, whenReady: WhenReady): AsyncIterable<T> {
  for await (const value of source) {
    yield value;
    await whenReady();
  }
}
