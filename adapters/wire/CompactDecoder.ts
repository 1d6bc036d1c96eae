import type { AgentMessage, ToolUpdateEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { DELTA_TYPES } from "../../lib/events.js";
import { proseOf } from "../../lib/proseOf.js";
import { blockAt } from "../../lib/snapshots.js";
import { applyChanges } from "./changes.js";
import { leadingText, withLeadingText, type CompactRecord } from "./compactRecords.js";
import { isAboutBlock, type BlockRecord, type WireChange, type WireRecord } from "./records.js";
import { WireDecoder } from "./WireDecoder.js";

/** Puts back what a `CompactEncoder` left out. Whole records pass as they are, so it reads both forms. */
export class CompactDecoder {
  private readonly wire: WireDecoder;
  private messages: AgentMessage[] = [];
  private readonly toolUpdates = new Map<string, ToolUpdateEvent>();
  private currentBlock = 0;
  /** Whether block events come inside `message_update`. */
  private isWrapped = false;

  constructor(emit: (event: AnyEvent) => void) {
    this.wire = new WireDecoder(emit);
  }

  decode(record: CompactRecord): void {
    if (typeof record === "string") this.decodeDelta(this.currentBlock, record);
    else if (Array.isArray(record)) this.decodeDelta(record[0], record[1]);
    else this.wire.decode(this.expand(record as WireRecord));
  }

  /** Emits the events that are waiting for a further record. */
  flush(): void {
    this.wire.flush();
  }

  private decodeDelta(contentIndex: number, delta: string): void {
    const record = { type: DELTA_TYPES[blockAt(this.wire.message, contentIndex)!.type], contentIndex, delta };
    this.currentBlock = contentIndex;
    this.wire.decode(
      (this.isWrapped ? { type: "message_update", assistantMessageEvent: record } : record) as WireRecord,
    );
  }

  private expand(record: WireRecord): WireRecord {
    if (isAboutBlock(record)) return this.expandBlockRecord(record, false);
    switch (record.type) {
      case "message_update":
        return { ...record, assistantMessageEvent: this.expandBlockRecord(record.assistantMessageEvent, true) };
      case "message_start":
      case "message_end": {
        const { changes, ...rest } = record as typeof record & { changes?: WireChange[] };
        const message = changes ? applyChanges(this.wire.message, changes) : this.resolve(record.message);
        if (typeof record.message !== "number") this.messages.push(message);
        return { ...rest, message };
      }
      case "turn_end":
        return { ...record, message: this.resolve(record.message), toolResults: record.toolResults.map(this.resolve) };
      case "agent_end": {
        const messages = record.messages.map(this.resolve);
        this.messages = [];
        return { ...record, messages };
      }
      case "tool_execution_update":
        return this.expandToolUpdate(record);
      case "tool_execution_end":
        this.toolUpdates.delete(record.toolCallId);
        return record;
      default:
        return record;
    }
  }

  private expandBlockRecord(record: BlockRecord, isWrapped: boolean): BlockRecord {
    this.isWrapped = isWrapped;
    this.currentBlock = record.contentIndex;
    if ((record.type !== "text_end" && record.type !== "thinking_end") || record.content !== undefined) return record;
    return { ...record, content: proseOf(blockAt(this.wire.message, record.contentIndex)) };
  }

  private expandToolUpdate({ extends: isSuffix, ...record }: ToolUpdateEvent & { extends?: true }): ToolUpdateEvent {
    const before = this.toolUpdates.get(record.toolCallId);
    const partialResult = isSuffix
      ? withLeadingText(record.partialResult, leadingText(before?.partialResult) + leadingText(record.partialResult))
      : record.partialResult;
    const event = { ...record, args: record.args ?? before?.args, partialResult };
    this.toolUpdates.set(record.toolCallId, event);
    return event;
  }

  private readonly resolve = <T extends AgentMessage>(message: T | number): T =>
    typeof message === "number" ? (this.messages[message] as T) : message;
}
