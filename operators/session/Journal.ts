import type { AgentMessage } from "../../lib/agentEvents.js";
import type { Model } from "../../lib/model.js";
import { mapMessages } from "../../lib/sessionBranch.js";
import type { SessionEntry, SessionEntryBody, SessionStore } from "../../lib/sessionEntries.js";
import type { AgentSessionEvent, CompactionResult } from "../../lib/sessionEvents.js";
import { withoutUsage } from "../compaction/applyCompaction.js";
import { SessionTree, type Place } from "./SessionTree.js";
import { StoreWriter } from "./StoreWriter.js";
import { isInContext, toAgentMessage } from "./toAgentMessage.js";

/** Turns what happens in a session into stored entries, and those back into the history for a run. */
export class Journal {
  readonly tree: SessionTree;
  readonly writer: StoreWriter;
  private lastResponseId: string | undefined;
  /** Kept while entries only add to it, so that a prompt does not walk the branch. */
  private knownHistory: AgentMessage[] | undefined;

  constructor(store: SessionStore, onFailure: (error: unknown) => void) {
    this.tree = new SessionTree(store.entries);
    this.writer = new StoreWriter(store, this.tree.entries, onFailure);
  }

  add(body: SessionEntryBody, place?: Place): SessionEntry {
    const entry = this.tree.add(body, place);
    if (place || entry.type === "context_edit") this.knownHistory = undefined;
    else this.knownHistory?.push(...this.historyOf([entry]));
    this.writer.flush();
    return entry;
  }

  /** Stores what an event adds to the history, and gives the event to pass on. */
  record(event: AgentSessionEvent, model: Model): AgentSessionEvent {
    if (event.type === "message_end") {
      const { id } = this.add({ type: "message", message: event.message });
      if (event.message.role === "assistant") this.lastResponseId = id;
    }
    if (event.type !== "compaction_end") return event;
    const { result, usage } = event;
    if (usage) this.add({ type: "usage", kind: "failed_compaction", provider: model.provider, model: model.id, usage });
    return result ? { ...event, result: this.compacted(result) } : event;
  }

  /** Takes the last response out of the history, since it is being asked for again. */
  retractResponse(): void {
    this.add({ type: "context_edit", targetId: this.lastResponseId!, replacement: null });
  }

  /** What a run starts from. The array grows with the session. */
  history(): readonly AgentMessage[] {
    return (this.knownHistory ??= this.historyOf(this.tree.context()));
  }

  private historyOf(context: readonly SessionEntry[]): AgentMessage[] {
    const { tree } = this;
    const compactedAt = context[0]?.type === "compaction" ? tree.indexOf(context[0].id) : 0;
    return mapMessages(context.filter(isInContext), (message, { id }) =>
      compactedAt && tree.indexOf(id) < compactedAt ? withoutUsage(toAgentMessage(message)) : toAgentMessage(message),
    );
  }

  private compacted(result: CompactionResult): CompactionResult {
    const { summary, tokensBefore, usage, summarizedMessages } = result;
    const id = this.tree.newId();
    const ids = mapMessages(this.tree.context().filter(isInContext), (_, entry) => entry.id);
    const firstKeptEntryId = ids[summarizedMessages] ?? id;
    this.add({ type: "compaction", summary, firstKeptEntryId, tokensBefore, usage }, { id });
    return { ...result, firstKeptEntryId };
  }
}
