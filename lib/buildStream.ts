import type { TeardownLogic } from "rxjs";
import { AssistantMessageEventStream } from "./AssistantMessageEventStream.js";
import { DeltaMerger } from "./DeltaMerger.js";
import { abortedError } from "./failure.js";
import { MessageBuilder } from "./MessageBuilder.js";
import type { ModelIdentity } from "./model.js";
import type { StreamOptions, WhenReady } from "./request.js";

/**
 * `lazyStream` for a source that drives a `MessageBuilder` rather than making events itself.
 * `write` ends the response with `done` or `fail`; the teardown that it returns runs however the stream ends.
 *
 * @example
 * const hello: StreamFn = (model, _context, options) =>
 *   buildStream(model, (builder) => {
 *     builder.append(builder.startText(), "Hello");
 *     builder.done("stop");
 *   }, options);
 */
export function buildStream(
  model: ModelIdentity,
  write: (builder: MessageBuilder, whenReady: WhenReady) => TeardownLogic,
  options?: Pick<StreamOptions, "signal" | "whenReady">,
): AssistantMessageEventStream {
  return new AssistantMessageEventStream(
    model,
    (guard, whenReady) => {
      const builder = new MessageBuilder(model, (event) => guard.receive(event));
      guard.onStop = () => builder.fail(abortedError());
      try {
        guard.lifetime.add(write(builder, whenReady));
      } catch (error) {
        builder.fail(error);
      }
    },
    options,
    new DeltaMerger({ trustsSnapshots: true }),
  );
}
