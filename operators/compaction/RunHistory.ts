import type { ObservableInput } from "rxjs";
import type { AgentEvent, AgentMessage } from "../../lib/agentEvents.js";
import type { CompactionEvent, CompactionReason } from "../../lib/sessionEvents.js";
import { applyCompaction } from "./applyCompaction.js";

/** What a run may emit: `compactingLoop` adds compaction events to an agent's. */
export type RunEvent = AgentEvent | CompactionEvent;

/** Compacts a history, usually by calling `compactHistory`. It emits nothing if it sees no need. */
export type Compactor = (
  messages: readonly AgentMessage[],
  reason: CompactionReason,
) => ObservableInput<CompactionEvent>;

/** The history that a run's events lead to. */
export class RunHistory {
  /** It grows in place, and is another array after each compaction. */
  messages: AgentMessage[];

  constructor(before: readonly AgentMessage[] = []) {
    this.messages = [...before];
  }

  observe(event: RunEvent): void {
    if (event.type === "message_end") this.messages.push(event.message);
    if (event.type === "compaction_end" && event.result) this.messages = applyCompaction(this.messages, event.result);
  }
}
