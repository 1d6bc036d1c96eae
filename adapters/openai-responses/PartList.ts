import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { proseOf } from "../../lib/proseOf.js";

/** The numbered text parts of one output item. Each becomes a block when its first text comes. */
export class PartList {
  /** The blocks, in the order in which they started. */
  readonly blocks: number[] = [];
  private readonly byPartIndex = new Map<unknown, number>();
  /** The newest block, if its whole text has come. It stays open for the item's signature, unless another follows. */
  private completed: number | undefined;

  constructor(
    private readonly builder: MessageBuilder,
    private readonly startBlock: () => number,
  ) {}

  /** Adds a delta to a part. */
  append(partIndex: unknown, delta: string): void {
    if (delta === "") return;
    const contentIndex = this.byPartIndex.get(partIndex ?? 0);
    // Some servers give every part the same number, and some go on with an item that they have called done.
    const isNew = contentIndex === undefined || contentIndex === this.completed || !this.builder.isOpen(contentIndex);
    this.builder.append(isNew ? this.start(partIndex) : contentIndex, delta);
  }

  /** The block of a part, or failing that the nearest thing to it. */
  blockOf(partIndex: unknown): number {
    return this.byPartIndex.get(partIndex ?? 0) ?? this.blocks.at(-1) ?? this.start(partIndex);
  }

  /** Takes the whole text of a part, and adds what its deltas left out. */
  complete(partIndex: unknown, text: string): void {
    const contentIndex = this.byPartIndex.get(partIndex ?? 0);
    if (contentIndex === undefined) {
      // While another part is under way, this is more likely that part under a different number.
      if (this.completed !== this.blocks.at(-1)) return;
      this.append(partIndex, text);
    } else {
      const streamed = proseOf(this.builder.block(contentIndex));
      const canGrow = text.startsWith(streamed) && this.builder.isOpen(contentIndex);
      if (canGrow) this.builder.append(contentIndex, text.slice(streamed.length));
      if (contentIndex !== this.blocks.at(-1)) return;
    }
    this.completed = this.blocks.at(-1);
  }

  /** Takes the whole text of every part. It goes by the text, since the numbers need not match those of the deltas. */
  completeAll(texts: readonly string[]): void {
    const streamed = this.blocks.map((contentIndex) => proseOf(this.builder.block(contentIndex))).join("");
    if (!texts.join("").startsWith(streamed)) return;
    let known = streamed.length;
    texts.forEach((text, partIndex) => {
      if (text.length > known) {
        this.builder.append(known > 0 ? this.blocks.at(-1)! : this.start(partIndex), text.slice(known));
      }
      known = Math.max(0, known - text.length);
    });
  }

  private start(partIndex: unknown): number {
    if (this.completed !== undefined) this.builder.endBlock(this.completed);
    const contentIndex = this.startBlock();
    this.blocks.push(contentIndex);
    this.byPartIndex.set(partIndex ?? 0, contentIndex);
    return contentIndex;
  }
}
