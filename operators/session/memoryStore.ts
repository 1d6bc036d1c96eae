import type { SessionEntry, SessionStore } from "../../lib/sessionEntries.js";
import { newHeader } from "../../lib/sessionIds.js";

/**
 * Keeps a session in memory. It is the default store.
 *
 * @param stored Entries to go on from, such as an earlier session's `entries`.
 */
export function memoryStore(stored: readonly SessionEntry[] = []): SessionStore {
  const entries = [...stored];
  return { header: newHeader(""), entries, append: (entry) => void entries.push(entry) };
}
