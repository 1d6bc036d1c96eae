import type { StreamFn, StreamFnLike } from "../lib/AssistantMessageEventStream.js";
import { retryDelay, type RetryPolicy } from "../lib/backoff.js";
import { callProvider } from "../lib/callProvider.js";
import { tryAgain } from "./tryAgain.js";

const retrying = new WeakSet<StreamFnLike>();

/**
 * Gives a provider that tries again, with backoff, when a retryable failure comes before the first block.
 *
 * `streamFn` is told `maxRetries: 0`, and a caller's own `maxRetries` replaces `policy.maxAttempts`, so retries never
 * multiply.
 *
 * @example
 * const streamFn = withRetry(stream, { maxAttempts: 5 });
 */
export function withRetry(streamFn: StreamFnLike, policy: RetryPolicy = {}): StreamFn {
  const retryingFn: StreamFn = (model, context, options) => {
    const limited = { ...policy, maxAttempts: options?.maxRetries ?? policy.maxAttempts };
    return tryAgain(model, options, {
      make: (_index, options) => callProvider(streamFn, model, context, { ...options, maxRetries: 0 }),
      delayBefore: (index, { failure }) => retryDelay(failure, index, limited),
    });
  };
  retrying.add(retryingFn);
  return retryingFn;
}

/** Whether `withRetry` made this provider, so that its retries were asked for rather than a default. */
export function isRetrying(streamFn: StreamFnLike): boolean {
  return retrying.has(streamFn);
}
