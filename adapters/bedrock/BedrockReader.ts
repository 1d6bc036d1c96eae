import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { malformed, objectsIn } from "../provider/fields.js";
import type { ResponseReader } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { toDoneReason } from "../provider/stopReasons.js";
import { BlockReader } from "./BlockReader.js";
import type { ContentBlock, ConverseEvent } from "./wire.js";

/** Reads Converse responses. One is over when both its stop reason and its usage have come, in either order. */
export class BedrockReader implements ResponseReader {
  private readonly blocks: BlockReader;
  private stopReason: string | undefined;
  private hasUsage = false;

  constructor(private readonly builder: MessageBuilder) {
    this.blocks = new BlockReader(builder);
  }

  get mayEnd(): boolean {
    return this.stopReason !== undefined;
  }

  readEvent(event: JsonObject, name: string | undefined): void {
    const fields = event as ConverseEvent;
    switch (name) {
      case "contentBlockDelta":
        if (!isJsonObject(fields.delta)) throw malformed("delta");
        return this.blocks.extend(fields.contentBlockIndex, fields.delta);
      case "contentBlockStart":
        return this.blocks.start(fields.contentBlockIndex, fields.start ?? {});
      case "contentBlockStop":
        return this.blocks.stop(fields.contentBlockIndex);
      case "messageStart":
        return this.builder.start();
      case "messageStop":
        this.readStopReason(fields);
        break;
      case "metadata":
        this.readMetadata(fields);
    }
    if (this.hasUsage) this.readEnd();
  }

  readWhole(body: JsonObject): void {
    const response = body as ConverseEvent;
    if (!response.output && (body.message || body.Message || body.error)) throw providerError(body);
    if (!response.output?.message) return;
    for (const block of objectsIn(response.output.message.content, "content")) this.readWholeBlock(block);
    this.readMetadata(response);
    this.readStopReason(response);
    this.readEnd();
  }

  readEnd(): void {
    if (this.stopReason === undefined) return;
    this.blocks.stopAll();
    this.builder.done(toDoneReason(this.stopReason));
  }

  /** Reads a block as the events that would have streamed it. */
  private readWholeBlock(block: ContentBlock): void {
    const { blocks } = this;
    const { text, toolUse, reasoningContent, citationsContent } = block;
    if (block.toolResult || block.image || toolUse?.type === "server_tool_use") {
      return this.builder.addProviderBlock(block);
    }
    blocks.start(0, block);
    blocks.extend(0, {
      text,
      toolUse,
      reasoningContent: reasoningContent && { ...reasoningContent, ...reasoningContent.reasoningText },
    });
    for (const { text } of objectsIn(citationsContent?.content, "content")) blocks.extend(0, { text });
    for (const citation of objectsIn(citationsContent?.citations, "citations")) blocks.extend(0, { citation });
    blocks.stop(0);
  }

  private readStopReason({ stopReason }: ConverseEvent): void {
    if (typeof stopReason !== "string") throw malformed("stopReason");
    this.stopReason = stopReason;
    this.builder.update({ rawStopReason: stopReason });
  }

  private readMetadata({ usage, trace }: ConverseEvent): void {
    this.builder.update({ responseModel: trace?.promptRouter?.invokedModelId });
    if (!usage) return;
    this.hasUsage = true;
    this.builder.setUsage({
      input: usage.inputTokens,
      output: usage.outputTokens,
      cacheRead: usage.cacheReadInputTokens,
      cacheWrite: usage.cacheWriteInputTokens,
      cacheWrite1h: objectsIn(usage.cacheDetails, "cacheDetails").find(({ ttl }) => ttl === "1h")?.inputTokens,
    });
  }
}
