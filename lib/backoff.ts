import type { Failure } from "./failure.js";
import { LONGEST_TIMER_MS } from "./longestTimer.js";

/** When to try again. The transport, `withRetry` and the session all use this one policy. */
export interface RetryPolicy {
  /** How many times to retry after the first failure. 2 by default. */
  readonly maxAttempts?: number;
  /** The first delay, which doubles each time. 500 by default. */
  readonly baseDelayMs?: number;
  /** The longest wait. A provider that asks for more is not retried. 60,000 by default. */
  readonly maxDelayMs?: number;
  /** The largest share of a delay that is taken off at random, so that clients spread out. 0.25 by default. */
  readonly jitter?: number;
}

/** The wait before retry number `attempt` (from 1), or `undefined` if there should be no such retry. */
export function retryDelay(failure: Failure | undefined, attempt: number, policy: RetryPolicy): number | undefined {
  const { maxAttempts = 2, baseDelayMs = 500, jitter = 0.25 } = policy;
  const maxDelayMs = Math.min(policy.maxDelayMs ?? 60_000, LONGEST_TIMER_MS);
  if (!failure?.retryable || !(attempt <= maxAttempts)) return undefined;
  const { retryAfterMs = 0 } = failure;
  if (retryAfterMs > maxDelayMs) return undefined;
  const backoff = Math.min(baseDelayMs * 2 ** Math.min(attempt - 1, 64), maxDelayMs) * (1 - jitter * Math.random());
  return Math.max(Math.round(backoff), retryAfterMs);
}
