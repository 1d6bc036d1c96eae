import { messageOf, type AssistantMessageEvent } from "../../lib/events.js";
import { abortedError, FailureError } from "../../lib/failure.js";
import type { BlockDetails, MessageBuilder, ResponseDetails } from "../../lib/MessageBuilder.js";
import type { AssistantContent, AssistantMessage } from "../../lib/messages.js";
import { proseOf } from "../../lib/proseOf.js";
import { piError } from "./piError.js";

// Pi keeps parser state on its blocks, so only these fields are copied.
const OPENING_FIELDS = ["id", "name", "redacted"];
const CLOSING_FIELDS = [
  ...OPENING_FIELDS,
  ...["textSignature", "thinkingSignature", "thoughtSignature", "namespace", "argumentsError"],
];

interface OpenedBlock {
  /** The builder's index. */
  readonly index: number;
  /** A call's id, as Pi last gave it. */
  id: string | undefined;
  hasDeltas: boolean;
}

/**
 * Replays Pi's events on a builder. Pi's `partial` is one object, which is usually ahead of the event that carries
 * it, so content is taken from the deltas, and from a block only once that has ended.
 */
export class PiReader {
  /** By Pi's index. */
  private readonly blocks = new Map<number, OpenedBlock>();

  constructor(private readonly builder: MessageBuilder) {}

  /** Throws at Pi's `error` event. */
  read(event: AssistantMessageEvent): void {
    const message = messageOf(event);
    switch (event.type) {
      case "start":
        this.copyUsage(message);
        return this.builder.start();
      case "text_start":
      case "thinking_start":
      case "toolcall_start":
        return void this.open(message, event.contentIndex);
      case "text_delta":
      case "thinking_delta":
      case "toolcall_delta": {
        const block = this.open(message, event.contentIndex);
        block.hasDeltas ||= event.delta !== "";
        return this.builder.append(block.index, event.delta);
      }
      case "text_end":
      case "thinking_end":
      case "toolcall_end":
        this.copyUsage(message);
        return this.close(message, event.contentIndex);
      case "done":
        message.content.forEach((_, piIndex) => this.close(message, piIndex));
        this.copyOutcome(message);
        return this.builder.done(event.reason);
      case "error":
        this.copyOutcome(message);
        throw event.reason === "aborted" ? abortedError() : piError(message.errorMessage);
    }
  }

  private open(message: AssistantMessage, piIndex: number): OpenedBlock {
    let opened = this.blocks.get(piIndex);
    if (opened) return opened;
    const block = message.content[piIndex];
    if (!block) throw new FailureError("protocol", "Pi sent an event for a block that is not in its message.");
    const details = pick(block, OPENING_FIELDS);
    const start = ({ text: "startText", thinking: "startThinking", toolCall: "startToolCall" } as const)[block.type];
    this.blocks.set(piIndex, (opened = { index: this.builder[start](details), id: details.id, hasDeltas: false }));
    return opened;
  }

  /** Also for a block that is closed already: some signatures come later. */
  private close(message: AssistantMessage, piIndex: number): void {
    const opened = this.open(message, piIndex);
    const block = message.content[piIndex]!;
    if (this.builder.isOpen(opened.index)) this.completeContent(opened.index, block, opened.hasDeltas);
    const { id, ...details } = pick(block, CLOSING_FIELDS);
    // An id that the builder replaced, because it was repeated, stays replaced.
    this.builder.updateBlock(opened.index, id === opened.id ? details : { ...details, id });
    opened.id = id;
    this.builder.endBlock(opened.index);
  }

  private completeContent(index: number, block: AssistantContent, hasDeltas: boolean): void {
    if (block.type === "toolCall") {
      if (!hasDeltas) this.builder.append(index, JSON.stringify(block.arguments ?? {}));
      return;
    }
    const field = block.type === "text" ? "text" : "thinking";
    const soFar = proseOf(this.builder.block(index));
    const whole = proseOf(block);
    if (whole.startsWith(soFar)) this.builder.append(index, whole.slice(soFar.length));
    else this.builder.updateBlock(index, { [field]: whole });
  }

  /** With Pi's own cost, which knows of service tiers and of prices that the provider reports. */
  private copyUsage({ usage }: AssistantMessage): void {
    if (usage) this.builder.update({ usage: { ...usage, cost: { ...usage.cost } } } as ResponseDetails);
  }

  /** Fields that we do not know are kept, since Pi needs some of them back. */
  private copyOutcome(message: AssistantMessage): void {
    const { role, content, usage, stopReason, errorMessage, timestamp, ...details } = message;
    this.builder.update(details);
    this.copyUsage(message);
  }
}

function pick(block: AssistantContent, fields: readonly string[]): BlockDetails {
  return Object.fromEntries(Object.entries(block).filter(([field]) => fields.includes(field)));
}
