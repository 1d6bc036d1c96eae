import type { MessageUpdateEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { BlockEvent } from "../../lib/events.js";
import type { AssistantContent, AssistantMessage, Usage } from "../../lib/messages.js";
import { blockAt, blockCount, withBlock } from "../../lib/snapshots.js";

/** A difference between two snapshots that the deltas do not explain, such as a signature or a citation. */
export interface WireChange {
  /** The block whose field changed. Without it, the field is the message's. */
  readonly block?: number;
  readonly field: string;
  /** The new value, or the rest of it after `keep`. Without it, the field is removed. */
  readonly value?: unknown;
  /** How many characters or items of the old value stay. */
  readonly keep?: number;
}

interface WireExtras {
  readonly changes?: readonly WireChange[];
  /** This event shares its snapshot with the next record, as the events of one `throttleRender` flush do. */
  readonly more?: true;
}

type WithoutSnapshot<T> = T extends { readonly type: "toolcall_start" }
  ? Omit<T, "partial"> & { readonly id: string; readonly toolName: string } & WireExtras
  : T extends unknown
    ? Omit<T, "partial"> & WireExtras
    : never;

/** One of the nine block events, on the wire. */
export type BlockRecord = WithoutSnapshot<BlockEvent>;

/** A `message_update`, on the wire. */
export interface UpdateRecord {
  readonly type: "message_update";
  readonly usage: Usage;
  readonly assistantMessageEvent: BlockRecord;
}

type RecordOf<T> = T extends MessageUpdateEvent
  ? UpdateRecord
  : T extends { readonly partial: unknown }
    ? WithoutSnapshot<T>
    : T;

declare const eventType: unique symbol;

/** The symbol is never set: it lets `fromWire` infer the layer. */
export interface OfLayer<T> {
  readonly [eventType]?: T;
}

/** An event without its snapshot. */
export type WireRecord<T extends AnyEvent = AnyEvent> = RecordOf<T> & OfLayer<T>;

const BLOCK_EVENT_TYPES: ReadonlySet<string> = new Set(
  ["text", "thinking", "toolcall"].flatMap((kind) => [`${kind}_start`, `${kind}_delta`, `${kind}_end`]),
);

/** Whether an event, or its record, is one of layer 1's nine block events. */
export function isAboutBlock<T extends { readonly type: string }>(
  item: T,
): item is Extract<T, { readonly contentIndex: number }> {
  return BLOCK_EVENT_TYPES.has(item.type);
}

/** What a start or end record makes of a message. Both sides apply it, so that they agree on what is left to send. */
export function applyEdge(message: AssistantMessage, record: BlockRecord): AssistantMessage {
  const { contentIndex } = record;
  const current = blockAt(message, contentIndex);
  const opened = blockOpenedBy(record);
  const block = opened ?? blockClosedBy(record, current);
  if (!block || block === current || !(contentIndex <= blockCount(message))) return message;
  // Pi's message_start may already show blocks whose events are still to come.
  const base = opened && current ? { ...message, content: message.content.slice(0, contentIndex) } : message;
  return withBlock(base, contentIndex, block);
}

function blockOpenedBy(record: BlockRecord): AssistantContent | undefined {
  if (record.type === "text_start") return { type: "text", text: "" };
  if (record.type === "thinking_start") return { type: "thinking", thinking: "" };
  if (record.type === "toolcall_start")
    return { type: "toolCall", id: record.id, name: record.toolName, arguments: {} };
  return undefined;
}

function blockClosedBy(record: BlockRecord, block: AssistantContent | undefined): AssistantContent | undefined {
  if (record.type === "toolcall_end") return record.toolCall;
  if (record.type === "text_end" && block?.type === "text") {
    return block.text === record.content ? block : { ...block, text: record.content };
  }
  if (record.type === "thinking_end" && block?.type === "thinking") {
    return block.thinking === record.content ? block : { ...block, thinking: record.content };
  }
  return undefined;
}
