import type { TeardownLogic } from "rxjs";
import type { AssistantMessageEventStream } from "../../lib/AssistantMessageEventStream.js";
import { buildStream } from "../../lib/buildStream.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { Model } from "../../lib/model.js";
import type { Context, StreamOptions, WhenReady } from "../../lib/request.js";
import type { ProviderCall } from "./ProviderAdapter.js";
import { toProviderCall } from "./toProviderCall.js";

/** Answers a call by writing to `builder`. */
export type Respond = (call: ProviderCall, builder: MessageBuilder, whenReady: WhenReady) => TeardownLogic;

/** The stream of one call. The context is read now, so what the caller adds to it afterwards is not sent. */
export function streamCall(
  respond: Respond,
  model: Model,
  context: Context,
  options: StreamOptions | undefined,
): AssistantMessageEventStream {
  try {
    const call = toProviderCall(model, context, options ?? {});
    return buildStream(model, (builder, whenReady) => respond(call, builder, whenReady), options);
  } catch (error) {
    return buildStream(model, (builder) => builder.fail(error), options);
  }
}
