import { now } from "../../lib/now.js";
import { messagesOf, type StoredMessage } from "../../lib/sessionBranch.js";
import type { SessionEntry, SessionEntryBody } from "../../lib/sessionEntries.js";
import { randomId } from "../../lib/sessionIds.js";

interface Node {
  readonly entry: SessionEntry;
  readonly parent: Node | undefined;
  readonly index: number;
}

/** A session's entries, and the branch that it is on: the one that ends at the newest entry. */
export class SessionTree {
  readonly entries: SessionEntry[] = [];
  private readonly nodes = new Map<string, Node>();
  private leaf: Node | undefined;

  constructor(stored: readonly SessionEntry[]) {
    for (const entry of stored) this.insert(entry);
  }

  has(id: string): boolean {
    return this.nodes.has(id);
  }

  /** Whether one entry was made before another. */
  precedes(id: string, otherId: string): boolean {
    return this.nodes.get(id)!.index < this.nodes.get(otherId)!.index;
  }

  /** An id that no entry has. */
  newId(): string {
    let id = randomId();
    while (this.has(id)) id = randomId();
    return id;
  }

  /** Adds an entry, by default to the end of the branch. */
  add(body: SessionEntryBody, place: Partial<Pick<SessionEntry, "id" | "parentId">> = {}): SessionEntry {
    const { id = this.newId(), parentId = this.leaf?.entry.id ?? null } = place;
    const { type, ...fields } = body;
    const entry = { type, id, parentId, timestamp: new Date(now()).toISOString(), ...fields } as SessionEntry;
    this.insert(entry);
    return entry;
  }

  /** The entries of the branch, oldest first. */
  branch(): SessionEntry[] {
    const branch: SessionEntry[] = [];
    for (let node = this.leaf; node; node = node.parent) branch.push(node.entry);
    return branch.reverse();
  }

  /** The latest summary, the messages that it kept and those since. It reads no further back than that. */
  context(): StoredMessage[] {
    const recent: SessionEntry[] = [];
    let node = this.leaf;
    for (; node && node.entry.type !== "compaction"; node = node.parent) recent.push(node.entry);
    if (node?.entry.type !== "compaction") return messagesOf(recent.reverse());

    const compaction = node.entry;
    const kept: SessionEntry[] = [];
    while (node && node.entry.id !== compaction.firstKeptEntryId) {
      node = node.parent;
      if (node && node.entry.type !== "compaction") kept.push(node.entry);
    }
    return messagesOf([compaction, ...(node ? kept.reverse() : []), ...recent.reverse()]);
  }

  private insert(entry: SessionEntry): void {
    // A parent is always an earlier entry, so no store can make a branch that never ends.
    this.leaf = {
      entry,
      parent: entry.parentId === null ? undefined : this.nodes.get(entry.parentId),
      index: this.entries.length,
    };
    this.nodes.set(entry.id, this.leaf);
    this.entries.push(entry);
  }
}
