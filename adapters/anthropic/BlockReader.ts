import { FailureError } from "../../lib/failure.js";
import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { argumentsIn, labelIn } from "../provider/fields.js";

/** Blocks that the API wants back, though they are no part of the answer. */
const PROVIDER_BLOCK = /_tool_(use|result|listing)$|^(compaction|fallback|container_upload)$/;
/** The most characters of signatures and server tool input, which the builder's limit does not see. */
const MAX_OPAQUE_LENGTH = 32 * 1024 * 1024;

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
  private readonly blocks = new Map<unknown, Block>();
  private emptyCall: Block | undefined;
  private opaqueLength = 0;

  constructor(private readonly builder: MessageBuilder) {}

  /** Whether no block has come. */
  get isEmpty(): boolean {
    return this.blocks.size === 0;
  }

  /** Whether a block has had this index. */
  has(key: unknown): boolean {
    return this.blocks.has(key);
  }

  /** Opens a block, which may already hold some or all of its content. */
  start(key: unknown, data: unknown): Block {
    if (!isJsonObject(data) || typeof data.type !== "string") throw unreadable("a content block without a type");
    this.stop(key);
    if (this.emptyCall) this.builder.endBlock(this.emptyCall.index);
    const [kind, index] = this.open(data.type, data);
    const block: Block = { kind, index, data, opaque: "", hasArguments: false, isOpen: true };
    this.blocks.set(key, block);
    if (kind === "text" && Array.isArray(data.citations)) for (const raw of data.citations) this.cite(block, raw);
    if (kind === "text") this.builder.append(index, data.text as string);
    if (kind === "thinking") this.builder.append(index, data.thinking as string);
    return block;
  }

  /** Reads a delta. Deltas of unknown types, and those of unknown blocks, are skipped. */
  extend(key: unknown, delta: unknown): void {
    if (!isJsonObject(delta) || delta.type === undefined) throw unreadable("a delta without a type");
    switch (delta.type) {
      case "text_delta":
        return this.append(this.find(key, "text"), delta.text);
      case "thinking_delta":
        return this.append(this.find(key, "thinking"), delta.thinking);
      case "input_json_delta":
        return this.addArguments(this.find(key, "toolCall"), delta.partial_json);
      case "signature_delta":
        return this.sign(this.find(key, "thinking"), delta.signature);
      case "citations_delta":
        return this.cite(this.find(key, "text"), delta.citation);
      case "compaction_delta": {
        const block = this.find(key, "provider");
        block.data = { ...block.data, ...delta, type: block.data.type };
      }
    }
  }

  /** Closes a block, if it is open. */
  stop(key: unknown, isIncomplete = false): void {
    const block = this.blocks.get(key);
    if (!block?.isOpen) return;
    block.isOpen = false;
    if (block.kind === "toolCall") this.stopCall(block, isIncomplete);
    else if (block.kind === "text" || block.kind === "thinking") this.builder.endBlock(block.index);
    else if (block.kind === "provider" && !isIncomplete) {
      const input = tryParseJson(block.opaque);
      this.builder.addProviderBlock(isJsonObject(input) ? { ...block.data, input } : block.data, block.index);
    }
  }

  /** Closes the blocks that the provider left open. */
  stopAll(): void {
    for (const key of this.blocks.keys()) this.stop(key);
  }

  private open(type: string, data: JsonObject): [Block["kind"], number] {
    const { builder } = this;
    switch (type) {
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
        return [PROVIDER_BLOCK.test(type) ? "provider" : "unknown", builder.blockCount];
    }
  }

  private find(key: unknown, kind: Block["kind"]): Block {
    const block = this.blocks.get(key);
    if (block?.kind === kind || block?.kind === "unknown") return block;
    if (block?.kind === "provider" && kind === "toolCall") return block;
    // The start of such a block says nothing that its delta does not.
    if (!block && (kind === "text" || kind === "thinking")) return this.start(key, { type: kind });
    throw unreadable(`a ${kind} delta for ${block ? `a ${block.kind} block` : "a block that has not started"}`);
  }

  private append(block: Block, text: unknown): void {
    if (block.kind !== "unknown") this.builder.append(block.index, deltaText(text));
  }

  private addArguments(block: Block, json: unknown): void {
    if (block.kind === "provider") return this.addOpaque(block, json);
    block.hasArguments ||= json !== "";
    this.append(block, json);
  }

  private sign(block: Block, signature: unknown): void {
    if (block.kind === "unknown" || !signature) return;
    this.addOpaque(block, signature);
    this.builder.updateBlock(block.index, { thinkingSignature: block.opaque });
  }

  private addOpaque(block: Block, value: unknown): void {
    const text = deltaText(value);
    if ((this.opaqueLength += text.length) > MAX_OPAQUE_LENGTH) {
      throw unreadable(
        `a response that is too large: over ${MAX_OPAQUE_LENGTH} characters of signatures and tool input`,
      );
    }
    block.opaque += text;
  }

  private cite(block: Block, raw: unknown): void {
    if (block.kind === "unknown") return;
    if (!isJsonObject(raw)) throw unreadable("a citation that is not an object");
    const title = labelIn(raw.title ?? raw.document_title);
    this.builder.addCitation(block.index, { url: labelIn(raw.url), title, citedText: labelIn(raw.cited_text), raw });
  }

  private stopCall(block: Block, isIncomplete: boolean): void {
    this.hasAbandonedCall ||= isIncomplete;
    // Arguments may come whole, in the block itself, but `{}` is also what it holds before its deltas.
    const whole = block.hasArguments ? "" : argumentsIn(block.data.input);
    if (whole !== "{}") this.addArguments(block, whole);
    // Only what comes next tells a call without arguments from one that the token limit cut before them.
    if (!block.hasArguments) this.emptyCall = block;
    else if (!isIncomplete) this.builder.endBlock(block.index);
  }
}

/** The failure for a known event that cannot be read. */
export function unreadable(what: string): FailureError {
  return new FailureError("protocol", `The provider sent ${what}.`);
}

function deltaText(value: unknown): string {
  if (typeof value !== "string") throw unreadable("a delta without its text");
  return value;
}
