import type { JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { Usage } from "../../lib/messages.js";
import { readUsage } from "../openai/readUsage.js";
import {
  argumentsIn,
  detailsIn,
  isError,
  labelIn,
  malformed,
  objectIn,
  objectsIn,
  textIn,
} from "../provider/fields.js";
import type { ResponseReader } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { toDoneReason } from "../provider/stopReasons.js";
import { CallItem, MessageItem, type ReasoningItem } from "./outputItems.js";
import { OutputList } from "./OutputList.js";

/** Reads a Responses API response: https://platform.openai.com/docs/api-reference/responses-streaming */
export class ResponsesReader implements ResponseReader {
  private readonly output: OutputList;

  constructor(
    private readonly builder: MessageBuilder,
    /** Whether these counts show that a response was cut short, although it says that it is complete. */
    private readonly isAtLimit: (usage: Usage) => boolean,
  ) {
    this.output = new OutputList(builder);
  }

  readEvent(event: JsonObject, name: string | undefined): void {
    const type = (event.type ?? name) as string | undefined;
    switch (type) {
      case "response.output_text.delta":
        return this.message(event).parts.append(event.content_index, textIn(event.delta, "delta"));
      case "response.function_call_arguments.delta":
        return this.call(event).append(textIn(event.delta, "delta"));
      case "response.reasoning_summary_text.delta":
        return this.reasoning(event).summary.append(event.summary_index, textIn(event.delta, "delta"));
      case "response.reasoning_text.delta":
      case "response.reasoning.delta":
        return this.reasoning(event).content.append(event.content_index, textIn(event.delta, "delta"));
      case "response.refusal.delta":
        this.message(event).refusal += textIn(event.delta, "delta");
        return;

      case "response.output_text.done":
        return this.message(event).parts.complete(event.content_index, textIn(event.text, "text"));
      case "response.function_call_arguments.done":
        return this.call(event).state(argumentsIn(event.arguments));
      case "response.reasoning_summary_text.done":
        return this.reasoning(event).summary.complete(event.summary_index, textIn(event.text, "text"));
      case "response.reasoning_text.done":
      case "response.reasoning.done":
        return this.reasoning(event).content.complete(event.content_index, textIn(event.text, "text"));
      case "response.refusal.done":
        this.message(event).refusal ||= textIn(event.refusal, "refusal");
        return;
      case "response.output_text.annotation.added":
        return event.annotation ? this.message(event).cite(event.content_index, event.annotation) : undefined;

      case "response.output_item.added":
        if (event.item) this.output.announce(event.output_index, typed(event.item));
        return;
      case "response.output_item.done":
        return event.item ? this.output.finish(event.output_index, typed(event.item)) : undefined;

      case "response.created":
      case "response.queued":
      case "response.in_progress":
        this.identify(objectIn(event.response, "response"));
        return this.builder.start();
      case "response.completed":
      case "response.done":
        return this.finish(objectIn(event.response, "response"), "completed");
      case "response.incomplete":
      case "response.failed":
      case "response.cancelled":
        return this.finish(objectIn(event.response, "response"), type.slice("response.".length));
      case "error":
      case "response.error":
        throw providerError(event);
      default:
        if (event.type === undefined && isError(event.error)) throw providerError(event);
    }
  }

  readWhole(body: JsonObject): void {
    const isResponse = body.output || isError(body.error) || body.object === "response";
    if (isResponse) this.finish(body, labelIn(body.status) ?? "completed");
  }

  private message(event: JsonObject): MessageItem {
    return this.output.itemOf("message", event) as MessageItem;
  }

  private reasoning(event: JsonObject): ReasoningItem {
    return this.output.itemOf("reasoning", event) as ReasoningItem;
  }

  private call(event: JsonObject): CallItem {
    return this.output.itemOf("function_call", event) as CallItem;
  }

  private identify(response: JsonObject): void {
    this.builder.update({ responseId: labelIn(response.id), responseModel: labelIn(response.model) });
  }

  /** Some gateways send `response.completed` whatever happened, so bad news from the response itself counts too. */
  private finish(response: JsonObject, announced: string): void {
    const status = /^(incomplete|failed|cancelled)$/.test(`${response.status}`) ? `${response.status}` : announced;
    const rawStopReason = labelIn(detailsIn(response.incomplete_details).reason) ?? status;
    this.identify(response);
    this.builder.setUsage(readUsage(response.usage));
    this.builder.update({ rawStopReason });
    if (isError(response.error)) throw providerError({ error: response.error });

    this.output.finishAll(objectsIn(response.output, "output").map(typed));
    const { items } = this.output;
    const refusal = items.map((item) => (item instanceof MessageItem ? item.refusal : "")).join("");
    const reason = toDoneReason(refusal ? "refusal" : status === "failed" ? status : rawStopReason, refusal);
    const isCut = items.some((item) => item instanceof CallItem && item.isCut);
    this.builder.done(isCut || this.isAtLimit(this.builder.message.usage) ? "length" : reason);
  }
}

function typed(value: unknown): JsonObject {
  const item = objectIn(value, "item");
  if (typeof item.type === "string") return item;
  // As in a request, a message may leave out its type.
  if (item.role) return { ...item, type: "message" };
  throw malformed("item");
}
