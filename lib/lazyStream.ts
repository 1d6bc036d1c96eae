import { AssistantMessageEventStream, type EventInput } from "./AssistantMessageEventStream.js";
import { FailureError } from "./failure.js";
import { fromEventInput } from "./fromEventInput.js";
import type { ModelIdentity } from "./model.js";
import type { StreamOptions, WhenReady } from "./request.js";
import { subscribeWithin } from "./subscribeWithin.js";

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
      subscribeWithin(guard.lifetime, fromEventInput(setup(controller.signal, whenReady), whenReady), {
        next: (event) => guard.receive(event),
        error: (error: unknown) => guard.fail(error),
        complete: () =>
          guard.fail(new FailureError("protocol", "The stream ended early, without a done or error event.")),
      });
    },
    options,
  );
}
