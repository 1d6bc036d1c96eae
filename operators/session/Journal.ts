import type { AgentMessage } from "../../lib/agentEvents.js";
import type { StoredMessage } from "../../lib/sessionBranch.js";
import type { SessionEntry, SessionEntryBody, SessionStore } from "../../lib/sessionEntries.js";
import type { AgentSessionEvent, CompactionResult } from "../../lib/sessionEvents.js";
import { withoutUsage } from "../compaction/applyCompaction.js";
import { SessionTree } from "./SessionTree.js";
import { StoreWriter } from "./StoreWriter.js";
import { isForModel, toAgentMessage } from "./toAgentMessage.js";

/** Turns what happens in a session into stored entries, and those back into the history for a run. */
export class Journal {
  readonly tree: SessionTree;
  readonly writer: StoreWriter;
  private lastResponseId: string | undefined;

  constructor(store: SessionStore, onFailure: (error: unknown) => void) {
    this.tree = new SessionTree(store.entries);
    this.writer = new StoreWriter(store, this.tree.entries, onFailure);
  }

  add(body: SessionEntryBody, place?: Partial<Pick<SessionEntry, "id" | "parentId">>): SessionEntry {
    const entry = this.tree.add(body, place);
    this.writer.flush();
    return entry;
  }

  /** Stores what an event adds to the history, and gives the event to pass on. */
  record(event: AgentSessionEvent): AgentSessionEvent {
    if (event.type === "message_end") {
      const { id } = this.add({ type: "message", message: event.message });
      if (event.message.role === "assistant") this.lastResponseId = id;
    }
    return event.type === "compaction_end" && event.result ? { ...event, result: this.compacted(event.result) } : event;
  }

  /** Takes the last response out of the history, since it is being asked for again. */
  retractResponse(): void {
    this.add({ type: "context_edit", targetId: this.lastResponseId!, replacement: null });
  }

  /** What a run starts from. */
  history(): AgentMessage[] {
    const stored = this.forModel();
    const summaryId = stored[0]?.message.role === "compactionSummary" ? stored[0].id : undefined;
    return stored.map(({ id, message }) =>
      summaryId && this.tree.precedes(id, summaryId) ? withoutUsage(toAgentMessage(message)) : toAgentMessage(message),
    );
  }

  private forModel(): StoredMessage[] {
    return this.tree.context().filter(isForModel);
  }

  private compacted(result: CompactionResult): CompactionResult {
    const { summary, tokensBefore, usage, summarizedMessages } = result;
    const id = this.tree.newId();
    const firstKeptEntryId = this.forModel()[summarizedMessages]?.id ?? id;
    this.add({ type: "compaction", summary, firstKeptEntryId, tokensBefore, usage }, { id });
    return { ...result, firstKeptEntryId };
  }
}
