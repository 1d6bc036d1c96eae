import type { AgentMessage, ToolUpdateEvent } from "../../lib/agentEvents.js";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { BlockEvent } from "../../lib/events.js";
import { hasFailed, toolCallsOf } from "../../lib/messages.js";
import { leadingText, withLeadingText, type CompactRecord } from "./compactRecords.js";
import { isAboutBlock, type BlockRecord } from "./records.js";
import { WireEncoder } from "./WireEncoder.js";

/** Like `WireEncoder`, but a message is sent once and a delta costs little more than its own bytes. */
export class CompactEncoder {
  private readonly wire = new WireEncoder();
  /** The messages that have been sent since the last `agent_end`, and their numbers. */
  private readonly numbers = new Map<AgentMessage, number>();
  private readonly toolUpdates = new Map<string, ToolUpdateEvent>();
  /** The block of the last block record of this response. */
  private currentBlock: number | undefined;

  encode(event: AnyEvent): CompactRecord {
    if (isAboutBlock(event)) return this.encodeBlockEvent(event);
    switch (event.type) {
      case "message_update": {
        const record = this.encodeBlockEvent(event.assistantMessageEvent);
        const isShort = typeof record === "string" || Array.isArray(record);
        return isShort ? record : { type: event.type, assistantMessageEvent: record };
      }
      case "message_start":
      case "message_end":
        return this.encodeMessageEvent(event);
      case "turn_end":
        return { ...event, message: this.refer(event.message), toolResults: event.toolResults.map(this.refer) };
      case "agent_end": {
        const messages = event.messages.map(this.refer);
        this.numbers.clear();
        return { ...event, messages };
      }
      case "tool_execution_update":
        return this.encodeToolUpdate(event);
      case "tool_execution_end":
        this.toolUpdates.delete(event.toolCallId);
        return event;
      default:
        return this.wire.encode(event);
    }
  }

  private encodeBlockEvent(event: BlockEvent): CompactRecord {
    const { contentIndex } = event;
    const previous = this.currentBlock;
    const hasContent = "content" in event && this.wire.hasText(contentIndex, event.content);
    const record: BlockRecord = this.wire.encodeBlockEvent(event);
    this.currentBlock = contentIndex;
    if (hasContent) return { ...record, content: undefined };
    if (!("delta" in record) || record.changes || record.more || previous === undefined) return record;
    return previous === contentIndex ? record.delta : [contentIndex, record.delta];
  }

  private encodeMessageEvent(event: Extract<AnyEvent, { type: "message_start" | "message_end" }>): CompactRecord {
    const { message, ...rest } = event;
    const isResponse = message.role === "assistant";
    if (isResponse) this.currentBlock = undefined;
    else if (this.numbers.has(message)) return { ...rest, message: this.refer(message) };
    // The two sides' previews of a call that never ended may differ, so such a message is sent whole.
    const isFromDeltas =
      isResponse && event.type === "message_end" && !(hasFailed(message) && toolCallsOf(message).length > 0);
    const changes = isFromDeltas && this.wire.changesTo(message);
    this.wire.encode(event);
    // A copy stands in for a response that is sent twice, to keep the count.
    this.numbers.set(this.numbers.has(message) ? { ...message } : message, this.numbers.size);
    return changes ? { ...rest, changes } : event;
  }

  private encodeToolUpdate(event: ToolUpdateEvent): CompactRecord {
    const before = this.toolUpdates.get(event.toolCallId);
    this.toolUpdates.set(event.toolCallId, event);
    const [old, text] = [leadingText(before?.partialResult), leadingText(event.partialResult)];
    const isSuffix = (old !== "" && text.startsWith(old)) || undefined;
    const partialResult = isSuffix ? withLeadingText(event.partialResult, text.slice(old.length)) : event.partialResult;
    return { ...event, args: event.args === before?.args ? undefined : event.args, partialResult, extends: isSuffix };
  }

  private readonly refer = (message: AgentMessage): AgentMessage | number => this.numbers.get(message) ?? message;
}
