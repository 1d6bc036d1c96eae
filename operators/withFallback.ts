import type { StreamFn, StreamFnLike } from "../lib/AssistantMessageEventStream.js";
import { callProvider, optionsFor } from "../lib/callProvider.js";
import type { Model } from "../lib/model.js";
import type { StreamOptions } from "../lib/request.js";
import { tryAgain } from "./tryAgain.js";
import { isRetrying } from "./withRetry.js";

/** A model to fall back to, with any options of its own, such as its key. */
export type Fallback =
  Model | { readonly model: Model; readonly options?: Omit<StreamOptions, "signal" | "whenReady"> };

/**
 * Gives a provider that asks each of `fallbacks` in turn when the requested model fails before its first block.
 *
 * Any failure but an abort moves on at once; for retries of each model, pass `withRetry(streamFn)`. The caller's key,
 * credentials and headers are not sent to another provider. If all fail, the stream ends with the last failure.
 *
 * @example
 * const streamFn = withFallback(stream, [smallModel, { model: otherVendors, options: { apiKey } }]);
 */
export function withFallback(streamFn: StreamFnLike, fallbacks: readonly Fallback[]): StreamFn {
  const choices = fallbacks.map((fallback) => ("id" in fallback ? { model: fallback } : fallback));
  return (requested, context, options) => {
    // The list may be the whole order of preference, with the requested model in it.
    const order = [
      { model: requested },
      ...choices.filter(({ model, options }) => options || !isSame(model, requested)),
    ];
    const maxRetries = options?.maxRetries ?? (isRetrying(streamFn) ? undefined : 0);
    return tryAgain(requested, options, {
      make: (index, shared) => {
        const { model, options: own } = order[index]!;
        return callProvider(streamFn, model, context, { ...optionsFor(model, requested, shared), maxRetries, ...own });
      },
      delayBefore: (index) => (index < order.length ? 0 : undefined),
    });
  };
}

function isSame(a: Model, b: Model | undefined): boolean {
  return a.id === b?.id && a.api === b.api && a.provider === b.provider && a.baseUrl === b.baseUrl;
}
