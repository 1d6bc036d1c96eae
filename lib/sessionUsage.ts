import type { Usage } from "./messages.js";
import type { SessionEntry } from "./sessionEntries.js";

/** The sum of two usages. `more` may come from a file or a foreign provider, and lack any field. */
export function addUsage(total: Usage, more: Usage | undefined): Usage {
  if (!more) return total;
  const { cost, ...tokens } = total;
  return { ...addNumbers(tokens, more), cost: addNumbers(cost, more.cost) };
}

/** What an entry cost: a response, a summary, or model work that a tool reported. */
export function usageOfEntry(entry: SessionEntry): Usage | undefined {
  return ((entry.type === "message" ? entry.message : entry) as { usage?: Usage }).usage;
}

function addNumbers<T extends object>(total: T, more: T | undefined): T {
  const sum = { ...total } as Record<string, number>;
  for (const key in more) {
    const value = more[key];
    if (typeof value === "number") sum[key] = (sum[key] ?? 0) + value;
  }
  return sum as T;
}
