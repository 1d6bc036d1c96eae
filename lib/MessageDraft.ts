import type { BlockEvent, DeltaEvent } from "./events.js";
import { GrowingBlock } from "./GrowingBlock.js";
import { GrowingText } from "./GrowingText.js";
import type { AssistantContent, AssistantMessage, TextContent, ThinkingContent, ToolCall } from "./messages.js";
import type { ModelIdentity } from "./model.js";
import { now } from "./now.js";
import { proseOf } from "./proseOf.js";
import { blockAt, blockCount, withBlock, withFields } from "./snapshots.js";
import { ToolArguments } from "./ToolArguments.js";
import { NO_USAGE } from "./usage.js";

/** Stands in where a message must be made and nothing says which model it is from. */
export const UNKNOWN_MODEL: ModelIdentity = { id: "unknown", api: "unknown", provider: "unknown" };

/** Fields of any block, other than its type. */
type BlockFields = Partial<Omit<TextContent, "type"> & Omit<ThinkingContent, "type"> & Omit<ToolCall, "type">>;

const START_TYPES = { text: "text_start", thinking: "thinking_start", toolCall: "toolcall_start" } as const;

/** A response in which nothing has come yet. */
export function emptyMessage(model: ModelIdentity): AssistantMessage {
  // A caller's missing model must still give an error value.
  const { id, api, provider } = { ...UNKNOWN_MODEL, ...model };
  return {
    role: "assistant",
    content: [],
    api,
    provider,
    model: id,
    usage: NO_USAGE,
    stopReason: "pending",
    timestamp: now(),
  };
}

/**
 * The one place where snapshots are made. Each change gives a new message in which other blocks keep their identity.
 * It does exactly as it is told: `MessageBuilder` adds the judgement that a provider's output needs.
 */
export class MessageDraft {
  private readonly toolArguments = new Map<number, ToolArguments>();
  /** The block that grew last. */
  private growing: GrowingBlock | undefined;

  constructor(
    /** The newest snapshot. */
    public message: AssistantMessage,
  ) {}

  /** How many blocks there are. */
  get length(): number {
    return blockCount(this.message);
  }

  /** The newest form of a block. */
  block(contentIndex: number): AssistantContent | undefined {
    return blockAt(this.message, contentIndex);
  }

  /** The argument text of an open tool call. */
  argumentsOf(contentIndex: number): ToolArguments {
    let toolArguments = this.toolArguments.get(contentIndex);
    if (!toolArguments) this.toolArguments.set(contentIndex, (toolArguments = new ToolArguments()));
    return toolArguments;
  }

  /** Changes fields of the message. The next event carries them. */
  update(fields: Partial<Omit<AssistantMessage, "content">>): void {
    this.message = withFields(this.message, fields);
  }

  /** Changes fields of a block. The next event carries them. */
  updateBlock(contentIndex: number, fields: BlockFields): void {
    this.replace(contentIndex, { ...this.block(contentIndex)!, ...fields });
  }

  /** Adds a block, and gives its start event. */
  startBlock(block: AssistantContent): BlockEvent {
    const contentIndex = this.length;
    return { type: START_TYPES[block.type], contentIndex, partial: this.replace(contentIndex, block) };
  }

  /** Extends a block, and gives its delta event. */
  append(contentIndex: number, delta: string): DeltaEvent {
    if (this.growing?.message !== this.message || this.growing.contentIndex !== contentIndex) {
      this.growing = new GrowingBlock(this.message, contentIndex, this.sourceOf(contentIndex));
    }
    const event = this.growing.append(delta);
    this.message = event.partial;
    return event;
  }

  /** Closes a block as it stands, and gives its end event. */
  endBlock(contentIndex: number): BlockEvent {
    const block = this.block(contentIndex)!;
    const partial = this.message;
    this.growing = undefined;
    if (block.type === "text") return { type: "text_end", contentIndex, content: block.text, partial };
    if (block.type === "thinking") return { type: "thinking_end", contentIndex, content: block.thinking, partial };
    this.toolArguments.delete(contentIndex);
    return { type: "toolcall_end", contentIndex, toolCall: block, partial };
  }

  private sourceOf(contentIndex: number): GrowingText | ToolArguments {
    const block = this.block(contentIndex)!;
    if (block.type === "toolCall") return this.argumentsOf(contentIndex);
    // The index is checked first, since comparing the texts of two blocks would read them whole.
    const last = this.growing?.contentIndex === contentIndex && this.growing.source;
    return last instanceof GrowingText && last.value === proseOf(block) ? last : new GrowingText(proseOf(block));
  }

  private replace(contentIndex: number, block: AssistantContent): AssistantMessage {
    return (this.message = withBlock(this.message, contentIndex, block));
  }
}
