import { DELTA_TYPES, type DeltaEvent } from "./events.js";
import { GrowingText } from "./GrowingText.js";
import type { AssistantContent, AssistantMessage } from "./messages.js";
import { proseOf } from "./proseOf.js";
import { blockCopier, type BlockValue } from "./quickCopies.js";
import { blockAt, blockReplacer } from "./snapshots.js";
import type { ToolArguments } from "./ToolArguments.js";

/** Makes the events of a run of deltas to one block. What they have in common is worked out once. */
export class GrowingBlock {
  private readonly type: DeltaEvent["type"];
  private readonly copyBlock: (value: BlockValue) => AssistantContent;
  private readonly replaceBlock: (block: AssistantContent) => AssistantMessage;
  private value: BlockValue;

  constructor(
    /** The newest snapshot. */
    public message: AssistantMessage,
    readonly contentIndex: number,
    /** What the block has been given so far. */
    readonly source: GrowingText | ToolArguments,
  ) {
    const block = blockAt(message, contentIndex)!;
    this.type = DELTA_TYPES[block.type];
    this.value = block.type === "toolCall" ? block.arguments : proseOf(block);
    this.copyBlock = blockCopier(block);
    this.replaceBlock = blockReplacer(message, contentIndex);
  }

  /** Extends the block, and gives its delta event. */
  append(delta: string): DeltaEvent {
    const { type, contentIndex, source } = this;
    const value = source instanceof GrowingText ? source.append(delta).value : source.push(delta);
    if (value !== this.value) this.message = this.replaceBlock(this.copyBlock((this.value = value)));
    return { type, contentIndex, delta, partial: this.message };
  }
}
