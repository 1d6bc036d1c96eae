import type { AssistantContent, AssistantMessage, Message, ToolResultMessage } from "../../lib/messages.js";

/** One side's turn, in an API where the two sides alternate. */
export interface Turn<TBlock> {
  readonly role: "user" | "assistant";
  readonly content: TBlock[];
}

/** Joins the blocks of neighbouring messages from one side into a turn. Tool results are on the user's side. */
export function alternatingTurns<TBlock>(
  messages: readonly Message[],
  blocksOf: (message: Message) => TBlock[],
): Turn<TBlock>[] {
  const turns: Turn<TBlock>[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = blocksOf(message);
    const last = turns.at(-1);
    if (last?.role === role) for (const block of content) last.content.push(block);
    else if (content.length > 0) turns.push({ role, content });
  }
  return turns;
}

/** The messages, with each run of tool results gathered in an array. */
export function groupResults(
  messages: readonly Message[],
): (Exclude<Message, ToolResultMessage> | ToolResultMessage[])[] {
  const groups: ReturnType<typeof groupResults> = [];
  for (const message of messages) {
    const last = groups.at(-1);
    if (message.role !== "toolResult") groups.push(message);
    else if (Array.isArray(last)) last.push(message);
    else groups.push([message]);
  }
  return groups;
}

/** A block of content, or the `data` of a provider block. */
export type ResponseBlock = AssistantContent | { readonly type: "provider"; readonly data: unknown };

/** A response's content, with its provider blocks back in their places. */
export function blocksInOrder({ content, providerBlocks }: AssistantMessage): readonly ResponseBlock[] {
  if (!providerBlocks) return content;
  const blocks: ResponseBlock[] = [];
  let next = 0;
  for (const { position, data } of providerBlocks.toSorted((a, b) => a.position - b.position)) {
    while (next < Math.min(position, content.length)) blocks.push(content[next++]!);
    blocks.push({ type: "provider", data });
  }
  return blocks.concat(content.slice(next));
}
