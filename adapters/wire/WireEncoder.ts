import type { AnyEvent } from "../../lib/anyEvent.js";
import { isDeltaEvent, isTerminalEvent, type BlockEvent } from "../../lib/events.js";
import type { AssistantContent, AssistantMessage, ToolCall } from "../../lib/messages.js";
import { diffFields, isSameJson } from "./changes.js";
import { blockClosedBy, blockOpenedBy, isAboutBlock, textIn } from "./records.js";
import type { BlockRecord, WireChange, WireRecord } from "./records.js";

const BODY_FIELDS = { text: "text", thinking: "thinking", toolCall: "arguments" } as const;
const NOTHING = { content: [] } as unknown as AssistantMessage;

/** Turns the events of one stream into records. It keeps track of what a `WireDecoder` makes of them. */
export class WireEncoder {
  /** The receiver's snapshot, apart from `appended`. */
  private sent = NOTHING;
  /** How many characters of deltas each block has had since `sent`. */
  private readonly appended = new Map<number, number>();
  /** The snapshot of the last record, if that was marked `more`. */
  private promised: AssistantMessage | undefined;

  encode(event: AnyEvent): WireRecord {
    if (event.type === "message_update") {
      const { message, assistantMessageEvent, ...rest } = event;
      const { usage } = message;
      if (usage !== this.sent.usage) this.sent = { ...this.sent, usage };
      return { ...rest, usage, assistantMessageEvent: this.encodeBlockEvent(assistantMessageEvent) };
    }
    if (isAboutBlock(event)) return this.encodeBlockEvent(event);
    if (event.type === "start") {
      const { partial, ...rest } = event;
      this.settle(NOTHING);
      return { ...rest, changes: this.changesTo(partial) };
    }
    if (event.type === "message_start" && event.message.role === "assistant") this.settle(event.message);
    else if (isTerminalEvent(event) || (event.type === "message_end" && event.message.role === "assistant")) {
      this.settle(NOTHING);
    }
    return event;
  }

  /** The record of a block event of any layer. */
  encodeBlockEvent(event: BlockEvent): BlockRecord {
    const { partial, contentIndex } = event;
    const record = withoutSnapshot(event);
    if (isDeltaEvent(event)) {
      this.appended.set(contentIndex, (this.appended.get(contentIndex) ?? 0) + event.delta.length);
      if ((this.promised ?? partial) === partial && this.isAheadOfDeltas(partial)) {
        this.promised = partial;
        return { ...record, more: true };
      }
    } else {
      this.expectEdge(record);
    }
    const changes = this.changesTo(partial);
    return changes.length > 0 ? { ...record, changes } : record;
  }

  /** Whether the receiver has just this text in a block. */
  hasText(contentIndex: number, text: string): boolean {
    const block = this.sent.content[contentIndex];
    return block !== undefined && !this.appended.has(contentIndex) && textIn(block) === text;
  }

  /** What the receiver lacks of `message`, which it is then taken to have. */
  changesTo(message: AssistantMessage): WireChange[] {
    const changes: WireChange[] = [];
    const before = this.sent.content;
    const after = message.content;
    diffFields(changes, this.sent, message, "content");
    let keep = 0;
    for (; keep < after.length; keep++) {
      const old = before[keep];
      const block = after[keep]!;
      if (old === block && !this.appended.has(keep)) continue;
      if (old?.type !== block.type) break;
      this.diffBlock(changes, old, block, keep);
    }
    if (keep < after.length || keep < before.length) changes.push({ field: "content", keep, value: after.slice(keep) });
    this.settle(message);
    return changes;
  }

  private diffBlock(changes: WireChange[], old: AssistantContent, block: AssistantContent, index: number): void {
    const appended = this.appended.get(index);
    if (appended === undefined) return diffFields(changes, old, block, undefined, index);
    const field = BODY_FIELDS[block.type];
    diffFields(changes, old, block, field, index);
    // Lengths alone are compared, since reading the text at each delta would be quadratic.
    if (block.type === "toolCall" || textIn(block).length === textIn(old).length + appended) return;
    const keep = textIn(block).startsWith(textIn(old)) ? textIn(old).length : 0;
    changes.push({ block: index, field, keep, value: textIn(block).slice(keep) });
  }

  /** Whether a block has grown by a delta that is still to come, as in the first event of a merged flush. */
  private isAheadOfDeltas({ content }: AssistantMessage): boolean {
    const before = this.sent.content;
    for (let index = 0; index < before.length; index++) {
      const old = before[index]!;
      const block = content[index];
      if (old === block || old.type !== block?.type || this.appended.has(index)) continue;
      const hasGrown =
        block.type === "toolCall"
          ? block.arguments !== (old as ToolCall).arguments && !isSameJson(block.arguments, (old as ToolCall).arguments)
          : textIn(block).length > textIn(old).length;
      if (hasGrown) return true;
    }
    return false;
  }

  /** Does to `sent` what the receiver does with a start or end record. */
  private expectEdge(record: BlockRecord): void {
    const { contentIndex } = record;
    const { content } = this.sent;
    const opened = blockOpenedBy(record);
    const block = opened ?? blockClosedBy(record, content[contentIndex]);
    if (!block || contentIndex > content.length) return;
    this.appended.delete(contentIndex);
    this.sent = { ...this.sent, content: content.toSpliced(contentIndex, opened ? Infinity : 1, block) };
  }

  private settle(message: AssistantMessage): void {
    this.sent = message;
    this.promised = undefined;
    this.appended.clear();
  }
}

function withoutSnapshot({ partial, ...record }: BlockEvent): BlockRecord {
  if (record.type !== "toolcall_start") return record as BlockRecord;
  const { id = "", name = "" } = { ...(partial.content[record.contentIndex] as Partial<ToolCall>) };
  return { ...record, id, toolName: name };
}
