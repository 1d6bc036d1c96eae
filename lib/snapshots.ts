import type { AssistantContent, AssistantMessage } from "./messages.js";
import { messageCopier } from "./quickCopies.js";

// A snapshot of each event with a `content` array of its own is quadratic in the number of blocks. So a message with
// very many keeps them in pages that snapshots share, and makes its `content` only if someone reads it. Code that runs
// for each event uses the functions here, which work on any message.

const PAGE_SIZE = 128;
const MAX_UNPAGED_BLOCKS = 2 * PAGE_SIZE;
const PAGED = Symbol("paged content");

type Fields = Omit<AssistantMessage, "content">;
type Page = readonly AssistantContent[];

interface Paged {
  readonly fields: Fields;
  /** All but the last page. Most changes are to that one, and leave this array shared too. */
  readonly pages: readonly Page[];
  readonly lastPage: Page;
  content: Page | undefined;
}

type Snapshot = AssistantMessage & { readonly [PAGED]?: Paged };

const LAZY_CONTENT: PropertyDescriptor & ThisType<Snapshot> = {
  enumerable: true,
  configurable: true,
  get() {
    const paged = this[PAGED]!;
    return (paged.content ??= ([] as AssistantContent[]).concat(...paged.pages, paged.lastPage));
  },
};

/** `message.content.length`. */
export function blockCount(message: AssistantMessage): number {
  const paged = (message as Snapshot)[PAGED];
  return paged ? paged.pages.length * PAGE_SIZE + paged.lastPage.length : message.content.length;
}

/** `message.content[index]`. */
export function blockAt(message: AssistantMessage, index: number): AssistantContent | undefined {
  const paged = (message as Snapshot)[PAGED];
  return paged ? pageOf(paged, index)?.[index % PAGE_SIZE] : message.content[index];
}

/** Every field but `content`. The result may have `content` too. */
export function fieldsOf(message: AssistantMessage): Fields {
  return (message as Snapshot)[PAGED]?.fields ?? message;
}

/** A message with one block replaced, or added after the last. */
export function withBlock(message: AssistantMessage, index: number, block: AssistantContent): AssistantMessage {
  const paged = (message as Snapshot)[PAGED];
  if (!paged) {
    const content = message.content.slice();
    content[index] = block;
    if (content.length <= MAX_UNPAGED_BLOCKS) return { ...message, content };
    const { content: _unpaged, ...fields } = message;
    const length = Math.ceil(content.length / PAGE_SIZE);
    const pages = Array.from({ length }, (_, at) => content.slice(at * PAGE_SIZE, (at + 1) * PAGE_SIZE));
    return pagedMessage(fields, pages.slice(0, -1), pages.at(-1)!);
  }
  const { fields, pages, lastPage } = paged;
  const at = Math.floor(index / PAGE_SIZE);
  const page = pageOf(paged, index)?.slice() ?? [];
  page[index % PAGE_SIZE] = block;
  if (at < pages.length) return pagedMessage(fields, pages.with(at, page), lastPage);
  return pagedMessage(fields, at === pages.length ? pages : [...pages, lastPage], page);
}

/** Makes `(block) => withBlock(message, index, block)`, for a block that is there and will be replaced many times. */
export function blockReplacer(message: AssistantMessage, index: number): (block: AssistantContent) => AssistantMessage {
  if (blockCount(message) > MAX_UNPAGED_BLOCKS) return (block) => withBlock(message, index, block);
  const copy = messageCopier(message);
  const { content } = message;
  return content.length === 1 ? (block) => copy([block]) : (block) => copy(content.with(index, block));
}

/** A message with some fields changed, and the same blocks. */
export function withFields(message: AssistantMessage, fields: Partial<Fields>): AssistantMessage {
  const paged = (message as Snapshot)[PAGED];
  return paged ? pagedMessage({ ...paged.fields, ...fields }, paged.pages, paged.lastPage) : { ...message, ...fields };
}

/** In order, each index at which two messages do not have the very same block. */
export function changedBlocks(before: AssistantMessage, after: AssistantMessage): number[] {
  const changed: number[] = [];
  const pagesBefore = (before as Snapshot)[PAGED]?.pages;
  const pagesAfter = (after as Snapshot)[PAGED]?.pages;
  const count = Math.max(blockCount(before), blockCount(after));
  const sharedPages = pagesBefore && pagesBefore === pagesAfter ? pagesBefore.length : 0;
  for (let at = sharedPages, start = at * PAGE_SIZE; start < count; start += PAGE_SIZE, at++) {
    if (pagesBefore?.[at] && pagesBefore[at] === pagesAfter?.[at]) continue;
    const end = Math.min(start + PAGE_SIZE, count);
    for (let index = start; index < end; index++) {
      if (blockAt(before, index) !== blockAt(after, index)) changed.push(index);
    }
  }
  return changed;
}

function pageOf({ pages, lastPage }: Paged, index: number): Page | undefined {
  const at = Math.floor(index / PAGE_SIZE);
  return at === pages.length ? lastPage : pages[at];
}

function pagedMessage(fields: Fields, pages: readonly Page[], lastPage: Page): AssistantMessage {
  const message = Object.defineProperty({ ...fields }, "content", LAZY_CONTENT) as AssistantMessage;
  return Object.defineProperty(message, PAGED, {
    value: { fields, pages, lastPage, content: undefined } satisfies Paged,
  });
}
