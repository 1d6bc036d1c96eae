import type { AnyEvent } from "../../lib/anyEvent.js";
import { isDeltaEvent, isTerminalEvent, type BlockEvent } from "../../lib/events.js";
import type { AssistantContent, AssistantMessage, ToolCall } from "../../lib/messages.js";
import { proseOf } from "../../lib/proseOf.js";
import { blockAt, blockCount, changedBlocks, fieldsOf, withFields } from "../../lib/snapshots.js";
import { diffFields, isSameJson } from "./changes.js";
import { applyEdge, isAboutBlock } from "./records.js";
import type { BlockRecord, WireChange, WireRecord } from "./records.js";

const BODY_FIELDS = { text: "text", thinking: "thinking", toolCall: "arguments" } as const;
const NOTHING = { content: [] } as unknown as AssistantMessage;

/** Turns the events of one stream into records. It keeps track of what a `WireDecoder` makes of them. */
export class WireEncoder {
  /** The receiver's snapshot, apart from `appended`. */
  private sent = NOTHING;
  /** How many characters of deltas each block has had since `sent`. */
  private readonly appended = new Map<number, number>();
  /** While records are marked `more`: their snapshot, and its blocks whose deltas are still to come. */
  private flush: { readonly snapshot: AssistantMessage; readonly awaited: Set<number> } | undefined;

  encode(event: AnyEvent): WireRecord {
    if (event.type === "message_update") {
      const { message, assistantMessageEvent, ...rest } = event;
      const { usage } = message;
      if (usage !== this.sent.usage) this.sent = withFields(this.sent, { usage });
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
      if (this.isAheadOfDeltas(partial, contentIndex)) return { ...record, more: true };
    } else {
      this.sent = applyEdge(this.sent, record);
      this.appended.delete(contentIndex);
    }
    const changes = this.changesTo(partial);
    return changes.length > 0 ? { ...record, changes } : record;
  }

  /** Whether the receiver has just this text in a block. */
  hasText(contentIndex: number, text: string): boolean {
    const block = blockAt(this.sent, contentIndex);
    return block !== undefined && !this.appended.has(contentIndex) && proseOf(block) === text;
  }

  /** What the receiver lacks of `message`, which it is then taken to have. */
  changesTo(message: AssistantMessage): WireChange[] {
    const changes: WireChange[] = [];
    diffFields(changes, fieldsOf(this.sent), fieldsOf(message), "content");
    for (const index of changedBlocks(this.sent, message)) {
      const old = blockAt(this.sent, index);
      const block = blockAt(message, index);
      if (!old || old.type !== block?.type) {
        changes.push({ field: "content", keep: index, value: message.content.slice(index) });
        break;
      }
      this.diffBlock(changes, old, block, index);
    }
    this.settle(message);
    return changes;
  }

  private diffBlock(changes: WireChange[], old: AssistantContent, block: AssistantContent, index: number): void {
    const appended = this.appended.get(index);
    if (appended === undefined) return diffFields(changes, old, block, undefined, index);
    const field = BODY_FIELDS[block.type];
    diffFields(changes, old, block, field, index);
    // Lengths alone are compared, since reading the text at each delta would be quadratic.
    if (block.type === "toolCall" || proseOf(block).length === proseOf(old).length + appended) return;
    const keep = proseOf(block).startsWith(proseOf(old)) ? proseOf(old).length : 0;
    changes.push({ block: index, field, keep, value: proseOf(block).slice(keep) });
  }

  /** Whether a block has grown by a delta that is still to come, as in the first event of a merged flush. */
  private isAheadOfDeltas(snapshot: AssistantMessage, contentIndex: number): boolean {
    if (!this.flush) {
      if (blockCount(snapshot) < 2) return false;
      const awaited = changedBlocks(this.sent, snapshot).filter(
        (index) => index !== contentIndex && hasGrown(blockAt(this.sent, index), blockAt(snapshot, index)),
      );
      if (awaited.length === 0) return false;
      this.flush = { snapshot, awaited: new Set(awaited) };
    }
    this.flush.awaited.delete(contentIndex);
    return this.flush.snapshot === snapshot && this.flush.awaited.size > 0;
  }

  private settle(message: AssistantMessage): void {
    this.sent = message;
    this.flush = undefined;
    this.appended.clear();
  }
}

function hasGrown(old: AssistantContent | undefined, block: AssistantContent | undefined): boolean {
  if (!old || old.type !== block?.type) return false;
  if (block.type === "toolCall") return !isSameJson(block.arguments, (old as ToolCall).arguments);
  return proseOf(block).length > proseOf(old).length;
}

function withoutSnapshot({ partial, ...record }: BlockEvent): BlockRecord {
  if (record.type !== "toolcall_start") return record as BlockRecord;
  const { id = "", name = "" } = { ...(blockAt(partial, record.contentIndex) as Partial<ToolCall>) };
  return { ...record, id, toolName: name };
}
