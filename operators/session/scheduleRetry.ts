import { retryDelay, type RetryPolicy } from "../../lib/backoff.js";
import type { AssistantMessage } from "../../lib/messages.js";
import { now } from "../../lib/now.js";
import type { ScheduledRetry } from "../../lib/sessionEvents.js";

/**
 * Retry number `attempt` of a failed response, if it should have one. A session is more patient than a single request,
 * since its user sees the wait and can abort it.
 */
export function scheduleRetry(
  failed: AssistantMessage,
  attempt: number,
  policy: RetryPolicy | false = {},
): ScheduledRetry | undefined {
  if (!policy) return undefined;
  const { maxAttempts = 3, baseDelayMs = 2_000, maxDelayMs = 300_000, jitter } = policy;
  const delayMs = retryDelay(failed.failure, attempt, { maxAttempts, baseDelayMs, maxDelayMs, jitter });
  if (delayMs === undefined) return undefined;
  return { attempt, maxAttempts, delayMs, retryAt: now() + delayMs, errorMessage: failed.errorMessage ?? "" };
}
