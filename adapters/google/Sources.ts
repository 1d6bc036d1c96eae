import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { Citation } from "../../lib/messages.js";
import { labelIn, objectsIn } from "../provider/fields.js";
import type { Candidate, GroundingMetadata, Source } from "./wire.js";

type Chunk = NonNullable<GroundingMetadata["groundingChunks"]>[number];
type Support = NonNullable<GroundingMetadata["groundingSupports"]>[number];

/** Gathers a response's grounding and recitation metadata, which may be spread over events or repeated in them. */
export class Sources {
  private chunks: Chunk[] = [];
  /** Both are keyed by their JSON, which drops repeats. */
  private readonly supports = new Map<string, Support>();
  private readonly recitations = new Map<string, Source>();
  /** The queries that were run, and the search suggestions that Google asks applications to show. */
  private search: JsonObject = {};

  constructor(private readonly builder: MessageBuilder) {}

  /** Takes the metadata of one event. */
  collect({ groundingMetadata, citationMetadata }: Candidate): void {
    const { groundingChunks, groundingSupports, ...search } = groundingMetadata ?? {};
    const chunks = objectsIn(groundingChunks, "groundingChunks");
    // Supports number the chunks of the whole response. An event has either the new ones or all of them again.
    const repeatsAll =
      chunks.length >= this.chunks.length &&
      this.chunks.every((chunk, index) => JSON.stringify(chunk) === JSON.stringify(chunks[index]));
    if (repeatsAll) this.chunks = [];
    for (const chunk of chunks) this.chunks.push(chunk);
    for (const support of objectsIn(groundingSupports, "groundingSupports")) {
      this.supports.set(JSON.stringify(support), support);
    }
    for (const source of objectsIn(citationMetadata?.citationSources ?? citationMetadata?.citations, "citations")) {
      this.recitations.set(JSON.stringify(source), source);
    }
    this.search = { ...this.search, ...search };
  }

  /** Cites each source once, on the text block that holds its first claim. `raw.segments` lists its claims. */
  cite(): void {
    const segments = this.chunks.map((): Support["segment"][] => []);
    for (const { segment, groundingChunkIndices } of this.supports.values()) {
      if (!Array.isArray(groundingChunkIndices)) continue;
      for (const index of groundingChunkIndices) segments[Number(index)]?.push(segment);
    }
    const texts = this.builder.message.content.flatMap((block, contentIndex) =>
      block.type === "text" && block.text ? [{ contentIndex, text: block.text }] : [],
    );
    let last = texts.at(-1)?.contentIndex;
    const add = (citation: Citation, claim?: string): void => {
      const holder = claim && texts.length > 1 ? texts.find(({ text }) => text.includes(claim)) : undefined;
      this.builder.addCitation(holder?.contentIndex ?? (last ??= this.builder.startText()), citation);
    };
    this.chunks.forEach((chunk, index) => {
      const source: Source = Object.values(chunk).find(isJsonObject) ?? {};
      add(citationOf(source, { ...chunk, segments: segments[index] }), segments[index]![0]?.text);
    });
    for (const source of this.recitations.values()) add(citationOf(source, source));
    if (Object.keys(this.search).length > 0) this.builder.addProviderBlock({ groundingMetadata: this.search });
  }
}

function citationOf(source: Source, raw: unknown): Citation {
  return {
    url: labelIn(source.uri ?? source.sourceUri),
    title: labelIn(source.title),
    citedText: labelIn(source.text),
    raw,
  };
}
