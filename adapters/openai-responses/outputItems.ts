import type { JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { toCitation } from "../openai/toCitation.js";
import { argumentsIn, labelIn, objectsIn, textIn, unreadable } from "../provider/fields.js";
import { PartList } from "./PartList.js";
import { callSignature, messageSignature } from "./signatures.js";

/** One item of a response's `output`, while it streams. */
export abstract class OutputItem {
  isDone = false;

  constructor(
    protected readonly builder: MessageBuilder,
    /** The item as it was announced. */
    readonly announced: JsonObject,
  ) {}

  /** Takes the item's final form, adds whatever the deltas left out, and closes its blocks. */
  finish(item: JsonObject): void {
    if (this.isDone) return this.amend?.(item);
    this.isDone = true;
    this.complete(item);
  }

  protected abstract complete(item: JsonObject): void;

  /** Takes the form that the response's last event gives to an item that is already done. */
  protected amend?(item: JsonObject): void;
}

/** A `message`: a text block for each part. */
export class MessageItem extends OutputItem {
  readonly parts: PartList = new PartList(this.builder, () =>
    this.builder.startText({ textSignature: messageSignature(this.announced) }),
  );
  refusal = "";
  private isCited = false;

  /** Adds a citation to a part. */
  cite(partIndex: unknown, annotation: unknown): void {
    this.isCited = true;
    this.builder.addCitation(this.parts.blockOf(partIndex), toCitation(annotation));
  }

  protected complete(item: JsonObject): void {
    const content = typeof item.content === "string" ? [{ text: item.content }] : objectsIn(item.content, "content");
    this.parts.completeAll(content.map((part) => (part.type === "refusal" ? "" : textIn(part.text, "text"))));
    this.refusal = content.map((part) => textIn(part.refusal, "refusal")).join("") || this.refusal;
    if (!this.isCited) {
      content.forEach(({ annotations }, partIndex) => {
        if (Array.isArray(annotations)) for (const annotation of annotations) this.cite(partIndex, annotation);
      });
    }
    const textSignature = messageSignature({ ...this.announced, ...item });
    for (const contentIndex of this.parts.blocks) {
      this.builder.updateBlock(contentIndex, { textSignature });
      this.builder.endBlock(contentIndex);
    }
  }
}

/** A `reasoning` item: a thinking block for each part of its summary or raw text. The first is signed with the item. */
export class ReasoningItem extends OutputItem {
  readonly summary: PartList = new PartList(this.builder, () => this.nextBlock());
  readonly content: PartList = new PartList(this.builder, () => this.nextBlock());
  /** Opened at once, since it must keep its place even if no text comes. */
  private readonly firstBlock = this.builder.startThinking();
  private hasText = false;
  private isEncrypted = false;

  protected complete(item: JsonObject): void {
    // Some servers stream the text as one kind and then report it as the other, or as both.
    for (const field of ["summary", "content"] as const) {
      if (this.hasText && this[field].blocks.length === 0) continue;
      const parts = item[field];
      this[field].completeAll(
        typeof parts === "string" ? [parts] : objectsIn(parts, field).map((part) => textIn(part.text, "text")),
      );
    }
    this.sign({ ...this.announced, ...item });
    for (const contentIndex of [this.firstBlock, ...this.summary.blocks, ...this.content.blocks]) {
      this.builder.endBlock(contentIndex);
    }
  }

  /** Azure may hold back the encrypted content until the last event. */
  protected override amend(item: JsonObject): void {
    if (!this.isEncrypted && item.encrypted_content) this.sign(item);
  }

  private sign(item: JsonObject): void {
    this.isEncrypted = Boolean(item.encrypted_content);
    const redacted = (this.isEncrypted && !this.hasText) || undefined;
    this.builder.updateBlock(this.firstBlock, { thinkingSignature: JSON.stringify(item), redacted });
  }

  private nextBlock(): number {
    if (this.hasText || !this.builder.isOpen(this.firstBlock)) return this.builder.startThinking();
    this.hasText = true;
    return this.firstBlock;
  }
}

/** A `function_call`: the one kind of item that the client runs. */
export class CallItem extends OutputItem {
  /** Whether the provider marked the call as unfinished. */
  isCut = false;
  private readonly contentIndex = this.builder.startToolCall({
    id: labelIn(this.announced.call_id) ?? labelIn(this.announced.id),
    name: labelIn(this.announced.name),
  });
  private streamed = "";
  /** The whole arguments, from `function_call_arguments.done`. */
  private stated = "";

  /** Adds a piece of the arguments. */
  append(delta: string): void {
    this.streamed += delta;
    this.builder.append(this.contentIndex, delta);
  }

  /** Takes the provider's statement of the whole arguments. */
  state(text: string): void {
    this.stated = text;
  }

  protected complete(item: JsonObject): void {
    const name = labelIn(item.name) ?? labelIn(this.announced.name);
    if (!name) throw unreadable("a tool call without a name");
    const id = this.announced.call_id ? undefined : labelIn(item.call_id);
    this.builder.updateBlock(this.contentIndex, { id, name, thoughtSignature: callSignature(item) });
    const final = item === this.announced ? "" : argumentsIn(item.arguments);
    const text = final || this.stated || this.streamed || argumentsIn(this.announced.arguments);
    if (text.startsWith(this.streamed)) this.append(text.slice(this.streamed.length));
    this.isCut = item.status === "incomplete";
    // Only the stop reason tells a call without arguments from one that was cut before them.
    if (text !== "") this.builder.endBlock(this.contentIndex, text);
  }
}

/** Any other item, such as a search that the provider ran. It is kept as it came. */
class OpaqueItem extends OutputItem {
  private readonly position = this.builder.blockCount;

  protected complete(item: JsonObject): void {
    this.builder.addProviderBlock(item, this.position);
  }
}

/** Starts an item of the type that was announced. */
export function startItem(builder: MessageBuilder, announced: JsonObject): OutputItem {
  switch (announced.type) {
    case "message":
      return new MessageItem(builder, announced);
    case "reasoning":
      return new ReasoningItem(builder, announced);
    case "function_call":
      return new CallItem(builder, announced);
    default:
      return new OpaqueItem(builder, announced);
  }
}
