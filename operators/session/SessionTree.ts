import { now } from "../../lib/now.js";
import type { SessionEntry, SessionEntryBody } from "../../lib/sessionEntries.js";
import { nextId, randomId } from "../../lib/sessionIds.js";

/** Where an entry goes, if not at the end of the branch under a new id. */
export type Place = Partial<Pick<SessionEntry, "id" | "parentId">>;

/** A session's entries, and the branch that it is on: the one that ends at the newest entry. */
export class SessionTree {
  readonly entries: SessionEntry[];
  /** Filled when it is first needed, which a session that never branched does not do to open. */
  private readonly indexes = new Map<string, number>();
  private indexed = 0;
  // Counted up rather than drawn each time, which would never end in a test that fixes `Math.random`.
  private lastId = randomId();

  constructor(stored: readonly SessionEntry[]) {
    this.entries = [...stored];
  }

  /** The place of an entry in `entries`, or -1. */
  indexOf(id: string): number {
    for (; this.indexed < this.entries.length; this.indexed++) {
      this.indexes.set(this.entries[this.indexed]!.id, this.indexed);
    }
    return this.indexes.get(id) ?? -1;
  }

  /** An id that no entry has. */
  newId(): string {
    do this.lastId = nextId(this.lastId);
    while (this.indexOf(this.lastId) >= 0);
    return this.lastId;
  }

  add(body: SessionEntryBody, place: Place = {}): SessionEntry {
    const { id = this.newId(), parentId = this.entries.at(-1)?.id ?? null } = place;
    const head = { type: body.type, id, parentId, timestamp: new Date(now()).toISOString() };
    const entry = Object.assign(head, body) as SessionEntry;
    this.entries.push(entry);
    return entry;
  }

  /** The entries of the branch, oldest first. */
  branch(): SessionEntry[] {
    const branch: SessionEntry[] = [];
    for (let at = this.entries.length - 1; at >= 0; at = this.parentOf(at)) branch.push(this.entries[at]!);
    return branch.reverse();
  }

  /** The branch's latest compaction, the entries that it kept and those since. It reads no further back than that. */
  context(): SessionEntry[] {
    const context: SessionEntry[] = [];
    let compaction: Extract<SessionEntry, { type: "compaction" }> | undefined;
    let sinceCompaction = 0;
    for (let at = this.entries.length - 1; at >= 0; at = this.parentOf(at)) {
      const entry = this.entries[at]!;
      if (entry.type !== "compaction") context.push(entry);
      else if (!compaction) [compaction, sinceCompaction] = [entry, context.length];
      if (compaction && entry.id === compaction.firstKeptEntryId) return [compaction, ...context.reverse()];
    }
    return compaction ? [compaction, ...context.slice(0, sinceCompaction).reverse()] : context.reverse();
  }

  private parentOf(index: number): number {
    const { parentId } = this.entries[index]!;
    if (parentId === null) return -1;
    const parent = this.entries[index - 1]?.id === parentId ? index - 1 : this.indexOf(parentId);
    // A parent is always an earlier entry, so no store can make a branch that never ends.
    return parent < index ? parent : -1;
  }
}
