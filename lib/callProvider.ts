import { throwError } from "rxjs";
import { AssistantMessageEventStream, type StreamFnLike } from "./AssistantMessageEventStream.js";
import { lazyStream } from "./lazyStream.js";
import type { Model } from "./model.js";
import type { Context, StreamOptions } from "./request.js";

/** Calls any provider and gives a lawful stream. One that is already lawful is not wrapped again. Never throws. */
export function callProvider(
  streamFn: StreamFnLike,
  model: Model,
  context: Context,
  options: StreamOptions,
): AssistantMessageEventStream {
  try {
    const input = streamFn(model, context, options);
    return input instanceof AssistantMessageEventStream ? input : lazyStream(model, () => input, options);
  } catch (error) {
    return lazyStream(model, () => throwError(() => error));
  }
}

/** The options that were meant for `intended`, without their secrets if `actual` is another vendor's. */
export function optionsFor(actual: Model, intended: Model, options: StreamOptions): StreamOptions {
  const isSameServer = Boolean(actual.baseUrl) && actual.baseUrl === intended.baseUrl;
  if (actual.provider === intended.provider || isSameServer) return options;
  const { apiKey, awsCredentials, headers, ...harmless } = options;
  return harmless;
}
