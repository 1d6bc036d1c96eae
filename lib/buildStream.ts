import { Observable, type TeardownLogic } from "rxjs";
import type { AssistantMessageEventStream } from "./AssistantMessageEventStream.js";
import type { AssistantMessageEvent } from "./events.js";
import { abortedError } from "./failure.js";
import { lazyStream } from "./lazyStream.js";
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
  return lazyStream(
    model,
    (signal, whenReady) =>
      new Observable<AssistantMessageEvent>((subscriber) => {
        const builder = new MessageBuilder(model, (event) => subscriber.next(event));
        signal.addEventListener("abort", () => builder.fail(abortedError()));
        try {
          return write(builder, whenReady);
        } catch (error) {
          builder.fail(error);
        }
      }),
    options,
  );
}
