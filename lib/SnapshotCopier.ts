import { copyData } from "./copyData.js";
import type { AssistantMessageEvent, BlockEvent } from "./events.js";
import type { AssistantContent, AssistantMessage, Usage } from "./messages.js";
import { blockAt, blockCount, changedBlocks, withBlock, withFields } from "./snapshots.js";

const lawfulStarts = new WeakSet<AssistantMessageEvent>();

/** Marks the `start` of a stream whose events are immutable, so that none is copied however it is piped and wrapped. */
export function vouchFor(start: AssistantMessageEvent): AssistantMessageEvent {
  lawfulStarts.add(start);
  return start;
}

/**
 * Keeps events immutable (law 2) when their source changes one `partial` in place, as Pi's providers do.
 * Once a block is replaced rather than changed, the source is known to make snapshots itself, and its events pass untouched.
 */
export class SnapshotCopier {
  private isTrusted = false;
  private last: { readonly original: AssistantMessage; readonly copy: AssistantMessage } | undefined;

  /** The event, with a `partial` that its source cannot change. Anything malformed is left for its reader to refuse. */
  copy(event: AssistantMessageEvent): AssistantMessageEvent {
    if (this.isTrusted || !hasPartial(event)) return event;
    const { partial: original, contentIndex } = event;
    const before = this.last && blockAt(this.last.original, contentIndex);
    if (lawfulStarts.has(event) || (before && before !== blockAt(original, contentIndex))) {
      this.isTrusted = true;
      return event;
    }
    this.last = { original, copy: this.copyMessage(original, contentIndex) };
    return { ...event, partial: this.last.copy };
  }

  private copyMessage(original: AssistantMessage, touched: number): AssistantMessage {
    const { last } = this;
    const { content, ...fields } = original;
    if (fields.usage) fields.usage = copyData(fields.usage) as Usage;
    if (!last || content.length < blockCount(last.copy)) return { ...fields, content: content.map(copyBlock) };

    let copy = withFields(last.copy, fields);
    const stale = last.original.content === content ? [] : changedBlocks(last.original, original);
    for (let index = blockCount(copy); index < content.length; index++) stale.push(index);
    for (const index of [...stale, touched]) {
      const block = content[index];
      if (block && !hasSameFields(block, blockAt(copy, index))) copy = withBlock(copy, index, copyBlock(block));
    }
    return copy;
  }
}

function hasPartial(event: AssistantMessageEvent): event is BlockEvent {
  return Array.isArray((event as BlockEvent | undefined)?.partial?.content);
}

function copyBlock(block: AssistantContent): AssistantContent {
  return { ...block };
}

function hasSameFields(block: AssistantContent, copy: AssistantContent | undefined): boolean {
  return Object.entries(block).every(([key, value]) => copy?.[key as keyof AssistantContent] === value);
}
