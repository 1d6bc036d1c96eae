import { isJsonObject, tryParseJson } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { Citation } from "../../lib/messages.js";
import { argumentsIn, labelIn, malformed, objectIn, objectsIn, textIn, unreadable } from "../provider/fields.js";
import type { BlockDelta, ContentBlock, ReasoningDelta, ToolUse, WireCitation } from "./wire.js";

/** A block that has not stopped. Those without a `contentIndex` are not, or not yet, in the message's content. */
type OpenBlock =
  | { readonly kind: "text" | "toolUse"; readonly contentIndex: number }
  | { readonly kind: "reasoning"; readonly contentIndex: number; signature: string }
  | { readonly kind: "redacted"; readonly contentIndex: number; readonly pieces: string[] }
  | { readonly kind: "citations"; readonly citations: Citation[] }
  | { readonly kind: "serverToolUse"; readonly start: ToolUse; input: string }
  | { readonly kind: "toolResult"; readonly start: object; readonly content: object[] }
  | { readonly kind: "image"; readonly start: object; readonly pieces: string[] };

type Index = number | undefined;

/** Reads content blocks by Bedrock's index. Text and reasoning have no start event: their first delta opens them. */
export class BlockReader {
  private readonly open = new Map<Index, OpenBlock>();
  private lastText: number | undefined;

  constructor(private readonly builder: MessageBuilder) {}

  /** Reads `contentBlockStart`. */
  start(index: Index, { toolUse, toolResult, image }: ContentBlock): void {
    this.stop(index);
    if (toolResult) this.open.set(index, { kind: "toolResult", start: toolResult, content: [] });
    else if (image) this.open.set(index, { kind: "image", start: image, pieces: [] });
    else if (toolUse?.type === "server_tool_use") {
      this.open.set(index, { kind: "serverToolUse", start: toolUse, input: "" });
    } else if (toolUse) {
      if (!labelIn(toolUse.name)) throw unreadable("a tool call without a name");
      const contentIndex = this.builder.startToolCall({ id: toolUse.toolUseId, name: toolUse.name });
      this.open.set(index, { kind: "toolUse", contentIndex });
    }
  }

  /** Reads `contentBlockDelta`. */
  extend(index: Index, delta: BlockDelta): void {
    if (delta.reasoningContent) this.extendReasoning(index, delta.reasoningContent);
    if (delta.text) this.builder.append(this.textAt(index), delta.text);
    if (delta.toolUse) this.extendCall(index, delta.toolUse);
    if (delta.citation) this.cite(index, citationOf(delta.citation));
    if (delta.toolResult) {
      const { content } = this.started(index, "toolResult");
      for (const item of objectsIn(delta.toolResult, "toolResult")) content.push(item);
    }
    if (delta.image?.source?.bytes) this.started(index, "image").pieces.push(delta.image.source.bytes);
  }

  /** Reads `contentBlockStop`. */
  stop(index: Index): void {
    const { builder } = this;
    const block = this.open.get(index);
    if (!block) return;
    // Nova's citations come in a block of their own, after the text that they support.
    if (block.kind === "citations") {
      for (const citation of block.citations) builder.addCitation((this.lastText ??= builder.startText()), citation);
    } else if (block.kind === "serverToolUse") {
      const input = tryParseJson(block.input || "{}") ?? { unparsed: block.input };
      builder.addProviderBlock({ toolUse: { ...block.start, input } });
    } else if (block.kind === "toolResult") {
      builder.addProviderBlock({ toolResult: { ...block.start, content: block.content } });
    } else if (block.kind === "image") {
      builder.addProviderBlock({ image: { ...block.start, source: { bytes: joinBase64(block.pieces) } } });
    } else if (block.kind === "redacted") {
      builder.updateBlock(block.contentIndex, { thinkingSignature: joinBase64(block.pieces) });
      builder.endBlock(block.contentIndex);
    } else {
      builder.endBlock(block.contentIndex);
    }
    this.open.delete(index);
  }

  /** Stops the blocks whose stop event never came. Calls are left for the builder, which knows why the response ended. */
  stopAll(): void {
    for (const [index, block] of this.open) if (block.kind !== "toolUse") this.stop(index);
  }

  private textAt(index: Index): number {
    const block = this.open.get(index);
    if (block?.kind === "text") return block.contentIndex;
    if (block?.kind !== "citations") this.stop(index);
    const contentIndex = (this.lastText = this.builder.startText());
    this.open.set(index, { kind: "text", contentIndex });
    const citations = block?.kind === "citations" ? block.citations : [];
    for (const citation of citations) this.builder.addCitation(contentIndex, citation);
    return contentIndex;
  }

  private cite(index: Index, citation: Citation): void {
    const block = this.open.get(index);
    if (block?.kind === "text") return this.builder.addCitation(block.contentIndex, citation);
    if (block?.kind === "citations") return void block.citations.push(citation);
    this.stop(index);
    this.open.set(index, { kind: "citations", citations: [citation] });
  }

  private extendReasoning(index: Index, delta: ReasoningDelta): void {
    if (!isJsonObject(delta as unknown)) throw malformed("reasoningContent");
    const { builder } = this;
    const { text } = delta;
    const signature = textIn(delta.signature, "signature");
    const redactedContent = textIn(delta.redactedContent, "redactedContent");
    let block = this.open.get(index);
    if (text || signature) {
      if (block?.kind !== "reasoning") {
        this.stop(index);
        this.open.set(index, (block = { kind: "reasoning", contentIndex: builder.startThinking(), signature: "" }));
      }
      if (text) builder.append(block.contentIndex, text);
      if (signature) builder.updateBlock(block.contentIndex, { thinkingSignature: (block.signature += signature) });
    }
    if (!redactedContent) return;
    if (block?.kind === "redacted") return void block.pieces.push(redactedContent);
    this.stop(index);
    const contentIndex = builder.startThinking({ redacted: true });
    this.open.set(index, { kind: "redacted", contentIndex, pieces: [redactedContent] });
  }

  private extendCall(index: Index, delta: unknown): void {
    const text = argumentsIn(objectIn(delta, "toolUse").input);
    const block = this.open.get(index);
    if (block?.kind === "serverToolUse") block.input += text;
    else if (text) this.builder.append(this.started(index, "toolUse").contentIndex, text);
  }

  private started<TKind extends OpenBlock["kind"]>(index: Index, kind: TKind): OpenBlock & { kind: TKind } {
    const block = this.open.get(index);
    if (block?.kind === kind) return block as OpenBlock & { kind: TKind };
    throw unreadable(`a ${kind} delta for a block that is not open`);
  }
}

function citationOf(raw: WireCitation): Citation {
  const { title, source, location, sourceContent } = raw;
  const citedText = objectsIn(sourceContent, "sourceContent")
    .map(({ text }) => text)
    .join("");
  const url = location?.web?.url ?? (source && /^https?:/.test(source) ? source : undefined);
  return {
    url: labelIn(url),
    title: labelIn(title ?? location?.web?.domain),
    citedText: citedText || undefined,
    raw,
  };
}

/** Each piece is encoded alone, with its own padding. */
function joinBase64(pieces: readonly string[]): string {
  if (pieces.length === 1) return pieces[0]!;
  try {
    return btoa(pieces.map((piece) => atob(piece)).join(""));
  } catch {
    throw unreadable("binary content that is not base64");
  }
}
