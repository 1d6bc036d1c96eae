import type { AnyEvent } from "../../lib/anyEvent.js";
import { isTerminalEvent, type BlockEvent } from "../../lib/events.js";
import { emptyMessage, MessageDraft, UNKNOWN_MODEL } from "../../lib/MessageDraft.js";
import type { AssistantMessage, Usage } from "../../lib/messages.js";
import { applyChanges, isSameJson } from "./changes.js";
import { applyEdge, isAboutBlock } from "./records.js";
import type { BlockRecord, UpdateRecord, WireRecord } from "./records.js";

const BLOCK_TYPES = { text_delta: "text", thinking_delta: "thinking", toolcall_delta: "toolCall" } as const;

/** Turns the records of one stream back into events. */
export class WireDecoder {
  private draft = new MessageDraft(emptyMessage(UNKNOWN_MODEL));
  /** The calls whose start was seen. A call joined midway has no preview: the start of its JSON is missing. */
  private readonly opened = new Set<number>();
  /** Records marked `more`, which wait for their snapshot. */
  private held: (BlockRecord | UpdateRecord)[] = [];

  constructor(private readonly emit: (event: AnyEvent) => void) {}

  /** The newest snapshot of the response that is streaming. */
  get message(): AssistantMessage {
    return this.draft.message;
  }

  decode(record: WireRecord): void {
    if (record.type === "message_update" || isAboutBlock(record)) return this.decodeBlockRecord(record);
    this.flush();
    if (record.type === "start") {
      const { changes = [], ...rest } = record;
      this.restart(applyChanges(emptyMessage(UNKNOWN_MODEL), changes));
      return this.emit({ ...rest, partial: this.message });
    }
    if (record.type === "message_start" && record.message.role === "assistant") this.restart(record.message);
    else if (isTerminalEvent(record) || (record.type === "message_end" && record.message.role === "assistant")) {
      this.restart(emptyMessage(UNKNOWN_MODEL));
    }
    this.emit(record);
  }

  /** Emits the events that are waiting for a further record. */
  flush(): void {
    if (this.held.length === 0) return;
    const { held, message } = this;
    this.held = [];
    for (const record of held) this.emit(withSnapshot(record, message));
  }

  private decodeBlockRecord(record: BlockRecord | UpdateRecord): void {
    const inner = record.type === "message_update" ? record.assistantMessageEvent : record;
    if (record.type === "message_update") this.setUsage(record.usage);
    if ("delta" in inner) this.append(inner);
    else this.draft.message = applyEdge(this.message, inner);
    if (inner.type === "toolcall_start") this.opened.add(inner.contentIndex);
    if (inner.changes) this.draft.message = applyChanges(this.message, inner.changes);
    if (inner.more) return void this.held.push(record);
    const event = withSnapshot(record, this.message);
    this.flush();
    this.emit(event);
  }

  private append({ type, contentIndex, delta }: Extract<BlockRecord, { delta: string }>): void {
    if (this.draft.block(contentIndex)?.type !== BLOCK_TYPES[type]) return;
    if (type !== "toolcall_delta" || this.opened.has(contentIndex)) this.draft.append(contentIndex, delta);
  }

  private setUsage(usage: Usage | undefined): void {
    if (usage && !isSameJson(usage, this.message.usage)) this.draft.update({ usage });
  }

  private restart(message: AssistantMessage): void {
    this.draft = new MessageDraft(message);
    this.opened.clear();
  }
}

function withSnapshot(record: BlockRecord | UpdateRecord, partial: AssistantMessage): AnyEvent {
  if (record.type === "message_update") {
    const { usage, assistantMessageEvent, ...rest } = record;
    return {
      ...rest,
      message: partial,
      assistantMessageEvent: withSnapshot(assistantMessageEvent, partial) as BlockEvent,
    };
  }
  const { changes, more, id, toolName, ...event } = record as BlockRecord & { id?: string; toolName?: string };
  return { ...event, partial };
}
