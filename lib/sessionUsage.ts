import type { Usage } from "./messages.js";
import { NO_USAGE } from "./usage.js";

/** The sum of some usages. Each may come from a file or a foreign provider, and lack any field. */
export function sumUsage(usages: readonly (Usage | undefined)[]): Usage {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  const sum: { -readonly [K in keyof Usage]: Usage[K] } = { ...NO_USAGE, cost };
  // Field by field, since a loop over the keys took a fifth of the time to open a session.
  for (const usage of usages) {
    if (!usage) continue;
    sum.input += amount(usage.input);
    sum.output += amount(usage.output);
    sum.cacheRead += amount(usage.cacheRead);
    sum.cacheWrite += amount(usage.cacheWrite);
    sum.totalTokens += amount(usage.totalTokens);
    if (usage.cacheWrite1h !== undefined) sum.cacheWrite1h = amount(sum.cacheWrite1h) + amount(usage.cacheWrite1h);
    if (usage.reasoning !== undefined) sum.reasoning = amount(sum.reasoning) + amount(usage.reasoning);
    if (!usage.cost) continue;
    cost.input += amount(usage.cost.input);
    cost.output += amount(usage.cost.output);
    cost.cacheRead += amount(usage.cost.cacheRead);
    cost.cacheWrite += amount(usage.cost.cacheWrite);
    cost.total += amount(usage.cost.total);
  }
  return sum;
}

/** A total with more added, or the same object if there is no more. */
export function addUsage(total: Usage, more: Usage | undefined): Usage {
  return more ? sumUsage([total, more]) : total;
}

/** What a response or an entry cost, or what a tool reported for model work of its own. */
export function usageOf(holder: object): Usage | undefined {
  return (holder as { usage?: Usage }).usage;
}

function amount(value: unknown): number {
  return Number.isFinite(value) ? (value as number) : 0;
}
