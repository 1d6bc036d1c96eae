import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { argumentsIn, labelIn, objectIn, textIn, unreadable } from "../provider/fields.js";

/** Blocks that the API wants back, though they are no part of the answer. */
const PROVIDER_BLOCK = /_tool_(use|result|listing)$|^(compaction|fallback|container_upload)$/;

interface Block {
  readonly kind: "text" | "thinking" | "toolCall" | "provider" | "unknown";
  /** Its `contentIndex`; for a provider block, its `position`. */
  readonly index: number;
  data: JsonObject;
  /** The signature, or a provider block's input, so far. */
  opaque: string;
  hasArguments: boolean;
  isOpen: boolean;
}

/** Reads the content blocks of one response. They are named by the provider's index, and may overlap. */
export class BlockReader {
  /** Whether the provider gave up on a tool call part of the way through. */
  hasAbandonedCall = false;
  /** Whether a tool call came from code that the provider is running. */
  hasCallFromCode = false;
  /** The newest block at each of the provider's indexes. */
  private readonly blocks = new Map<unknown, Block>();
  private readonly all: Block[] = [];
  private lastThinking: Block | undefined;
  private emptyCall: Block | undefined;

  constructor(private readonly builder: MessageBuilder) {}

  /** Whether no block has come. */
  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  /** Whether a block has had this index. */
  has(key: unknown): boolean {
    return this.blocks.has(key);
  }

  /** Opens a block, which may already hold some or all of its content. */
  start(key: unknown, data: unknown): void {
    if (!isJsonObject(data) || typeof data.type !== "string") throw unreadable("a content block without a type");
    this.stop(key);
    if (this.emptyCall) this.builder.endBlock(this.emptyCall.index);
    const block = this.open(data);
    this.blocks.set(key, block);
    if (block.kind === "text" && Array.isArray(data.citations)) for (const raw of data.citations) this.cite(block, raw);
    if (block.kind === "text" || block.kind === "thinking") {
      this.builder.append(block.index, textIn(data[block.kind], block.kind));
    }
  }

  /** Reads a delta. Deltas of unknown types, and those of unknown blocks, are skipped. */
  extend(key: unknown, value: unknown): void {
    const block = this.blockAt(key);
    if (block?.kind === "unknown") return;
    const delta = objectIn(value, "delta");
    switch (delta.type) {
      case "text_delta":
        return this.addProse(key, block, "text", textIn(delta.text, "text"));
      case "thinking_delta":
        return this.addProse(key, block, "thinking", textIn(delta.thinking, "thinking"));
      case "input_json_delta":
        return this.addArguments(block, textIn(delta.partial_json, "partial_json"));
      case "signature_delta":
        return this.sign(block, textIn(delta.signature, "signature"));
      case "citations_delta":
        return this.cite(block?.kind === "text" ? block : this.openStray(key, block, "text"), delta.citation);
      case "compaction_delta":
        if (block) block.data = { ...block.data, ...delta, type: block.data.type };
        return;
      case undefined:
        if (Object.values(delta).some(Boolean)) throw unreadable("a delta without a type");
    }
  }

  /** Closes a block, if it is open. */
  stop(key: unknown, isIncomplete = false): void {
    this.close(this.blockAt(key), isIncomplete);
  }

  /** Closes the blocks that the provider left open. */
  stopAll(): void {
    for (const block of this.all) this.close(block);
  }

  /** An event without an index is about the newest block. */
  private blockAt(key: unknown): Block | undefined {
    return key === undefined || key === null ? this.all.at(-1) : this.blocks.get(key);
  }

  private open(data: JsonObject): Block {
    const [kind, index] = this.startInMessage(data);
    const block: Block = { kind, index, data, opaque: "", hasArguments: false, isOpen: true };
    this.all.push(block);
    if (data.type === "thinking") this.lastThinking = block;
    return block;
  }

  private startInMessage(data: JsonObject): [Block["kind"], number] {
    const { builder } = this;
    switch (data.type) {
      case "text":
        return ["text", builder.startText()];
      case "thinking":
        return ["thinking", builder.startThinking({ thinkingSignature: labelIn(data.signature) })];
      case "redacted_thinking":
        return ["thinking", builder.startThinking({ redacted: true, thinkingSignature: labelIn(data.data) })];
      case "tool_use": {
        const name = labelIn(data.name);
        if (!name) throw unreadable("a tool call without a name");
        const isFromCode = isJsonObject(data.caller) && data.caller.tool_id !== undefined;
        this.hasCallFromCode ||= isFromCode;
        const thoughtSignature = isFromCode ? JSON.stringify(data.caller) : undefined;
        return ["toolCall", builder.startToolCall({ id: labelIn(data.id), name, thoughtSignature })];
      }
      default:
        return [PROVIDER_BLOCK.test(`${data.type}`) ? "provider" : "unknown", builder.blockCount];
    }
  }

  /**
   * A block for a delta whose own has not started, has stopped or is of another kind, as gateways often send.
   * It leaves the index to a block that is still open there.
   */
  private openStray(key: unknown, atKey: Block | undefined, kind: "text" | "thinking"): Block {
    const newest = this.all.at(-1);
    const block = newest?.kind === kind && newest.isOpen ? newest : this.open({ type: kind });
    if (!atKey?.isOpen) this.blocks.set(key, block);
    return block;
  }

  private addProse(key: unknown, block: Block | undefined, kind: "text" | "thinking", text: string): void {
    if (text === "") return;
    const target = block?.kind === kind && block.isOpen ? block : this.openStray(key, block, kind);
    this.builder.append(target.index, text);
  }

  private addArguments(block: Block | undefined, json: string): void {
    if (json === "") return;
    if (block?.kind === "provider") return void (block.opaque += json);
    if (block?.kind !== "toolCall") throw unreadable("arguments for a block that is not a tool call");
    block.hasArguments = true;
    this.builder.append(block.index, json);
  }

  private sign(atKey: Block | undefined, signature: string): void {
    if (signature === "") return;
    const block = atKey?.kind === "thinking" ? atKey : (this.lastThinking ?? this.open({ type: "thinking" }));
    this.builder.updateBlock(block.index, { thinkingSignature: (block.opaque += signature) });
  }

  private cite(block: Block, raw: unknown): void {
    if (!isJsonObject(raw)) return;
    const title = labelIn(raw.title ?? raw.document_title);
    this.builder.addCitation(block.index, { url: labelIn(raw.url), title, citedText: labelIn(raw.cited_text), raw });
  }

  private close(block: Block | undefined, isIncomplete = false): void {
    if (!block?.isOpen) return;
    block.isOpen = false;
    if (block.kind === "toolCall") this.closeCall(block, isIncomplete);
    else if (block.kind === "text" || block.kind === "thinking") this.builder.endBlock(block.index);
    else if (block.kind === "provider" && !isIncomplete) {
      const input = tryParseJson(block.opaque);
      this.builder.addProviderBlock(isJsonObject(input) ? { ...block.data, input } : block.data, block.index);
    }
  }

  private closeCall(block: Block, isIncomplete: boolean): void {
    this.hasAbandonedCall ||= isIncomplete;
    // Arguments may come whole, in the block itself, but `{}` is also what it holds before its deltas.
    const whole = block.hasArguments ? "" : argumentsIn(block.data.input);
    if (whole !== "{}") this.addArguments(block, whole);
    // Only what comes next tells a call without arguments from one that the token limit cut before them.
    if (!block.hasArguments) this.emptyCall = block;
    else if (!isIncomplete) this.builder.endBlock(block.index);
  }
}
