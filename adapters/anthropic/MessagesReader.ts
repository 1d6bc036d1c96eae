import { FailureError } from "../../lib/failure.js";
import type { JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { TokenCounts } from "../../lib/messages.js";
import { countIn, detailsIn, isError, labelIn, textIn, unreadable } from "../provider/fields.js";
import type { ResponseReader } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { toDoneReason } from "../provider/stopReasons.js";
import { BlockReader } from "./BlockReader.js";

/**
 * Reads one response of the Messages API.
 *
 * @see https://platform.claude.com/docs/en/build-with-claude/streaming
 */
export class MessagesReader implements ResponseReader {
  /** The answer is whole at its stop reason, and some gateways never send the `message_stop` after that. */
  mayEnd = false;
  private readonly blocks: BlockReader;
  private isStartRepeated = false;
  private explanation: string | undefined;
  private containerId: string | undefined;

  constructor(private readonly builder: MessageBuilder) {
    this.blocks = new BlockReader(builder);
  }

  readEvent(event: JsonObject, name: string | undefined): void {
    switch (event.type ?? name) {
      case "content_block_delta":
        this.mayEnd = false;
        return this.blocks.extend(event.index, event.delta);
      case "content_block_start":
        if (this.isStartRepeated && this.blocks.has(event.index)) throw unreadable("the same message twice");
        this.mayEnd = false;
        return this.blocks.start(event.index, event.content_block);
      case "content_block_stop":
        return this.blocks.stop(event.index, event.incomplete === true);
      case "message_start":
        return this.readMessage(detailsIn(event.message));
      case "message_delta":
        this.mayEnd ||= Boolean(detailsIn(event.delta).stop_reason);
        return this.readOutcome(detailsIn(event.delta), event.usage);
      case "message_stop":
        return this.finish();
      case "error":
        throw providerError(event);
      default:
        // Gateways and llama.cpp report errors in their own form.
        if (event.type === undefined && isError(event.error)) throw providerError(event);
    }
  }

  readWhole(body: JsonObject): void {
    if (isError(body.error)) throw providerError(body);
    if (!Array.isArray(body.content)) return;
    this.readMessage(body);
    this.finish();
  }

  readEnd(): void {
    if (this.mayEnd) this.finish();
  }

  /** The message in `message_start` is usually empty, but may be the whole response. */
  private readMessage(message: JsonObject): void {
    const { builder, blocks } = this;
    const responseId = labelIn(message.id);
    if (!blocks.isEmpty) {
      // A gateway may repeat this event, which is harmless, or splice in a retry, which is not.
      if (responseId !== builder.message.responseId) throw unreadable("a second message inside the first");
      this.isStartRepeated = true;
      return;
    }
    builder.update({ responseId, responseModel: labelIn(message.model) });
    this.readOutcome(message, message.usage);
    builder.start();
    if (!Array.isArray(message.content)) return;
    message.content.forEach((block, index) => {
      blocks.start(index, block);
      blocks.stop(index);
    });
  }

  private readOutcome(fields: JsonObject, usage: unknown): void {
    const rawStopReason = textIn(fields.stop_reason, "stop_reason") || undefined;
    const { explanation, category } = detailsIn(fields.stop_details);
    this.builder.update({ rawStopReason, paused: rawStopReason === "pause_turn" || undefined });
    this.builder.setUsage(toTokenCounts(detailsIn(usage)));
    this.explanation = labelIn(explanation ?? category) ?? this.explanation;
    this.containerId = labelIn(detailsIn(fields.container).id) ?? this.containerId;
  }

  private finish(): void {
    const { builder, blocks, containerId } = this;
    const { rawStopReason } = builder.message;
    if (!rawStopReason && blocks.isEmpty) throw unreadable("an empty response, with no content and no stop reason");
    const reason = toDoneReason(rawStopReason ?? "end_turn", this.explanation);
    if (blocks.hasAbandonedCall && reason !== "length") {
      throw new FailureError("server", "The provider left a tool call incomplete.");
    }
    blocks.stopAll();
    if (blocks.hasCallFromCode && containerId) builder.addProviderBlock({ type: "container", id: containerId });
    builder.done(reason);
  }
}

/** Counts are running totals, and one that is absent stays as it was. */
function toTokenCounts(usage: JsonObject): Partial<TokenCounts> {
  const prompt = {
    input: countIn(usage.input_tokens),
    cacheRead: countIn(usage.cache_read_input_tokens),
    cacheWrite: countIn(usage.cache_creation_input_tokens),
  };
  return {
    // No prompt is empty: SGLang and some gateways write zeros for the counts that they gave earlier.
    ...(Object.values(prompt).some(Boolean) && prompt),
    output: countIn(usage.output_tokens) || undefined,
    cacheWrite1h: countIn(detailsIn(usage.cache_creation).ephemeral_1h_input_tokens) || undefined,
    reasoning: countIn(detailsIn(usage.output_tokens_details).thinking_tokens),
  };
}
