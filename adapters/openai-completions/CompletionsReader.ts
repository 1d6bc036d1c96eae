import { FailureError } from "../../lib/failure.js";
import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { ThinkingContent } from "../../lib/messages.js";
import type { Tool } from "../../lib/request.js";
import { readUsage } from "../openai/readUsage.js";
import { toCitation } from "../openai/toCitation.js";
import { isError, labelIn, objectIn, objectsIn, textIn } from "../provider/fields.js";
import type { ResponseReader } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { isFinished, toDoneReason } from "../provider/stopReasons.js";
import type { OpenAICompletionsCompat } from "./dialects.js";
import { ReasoningRecord, type ReasoningField } from "./reasoning.js";
import { ToolCallAssembler } from "./ToolCallAssembler.js";

/** Reads a Chat Completions response, in any dialect: https://platform.openai.com/docs/api-reference/chat-streaming */
export class CompletionsReader implements ResponseReader {
  mayEnd = false;
  private readonly calls: ToolCallAssembler;
  private readonly reasoning = new ReasoningRecord();
  private openText: number | undefined;
  private openThinking: number | undefined;
  private lastText: number | undefined;
  private firstThinking: number | undefined;
  private readonly annotations: unknown[] = [];
  /** Perplexity's sources, which every chunk repeats. */
  private sources: unknown;
  private textSignature: string | undefined;
  private refusal = "";
  private finishReason: string | undefined;
  private isIdentified = false;
  /** Whether usage has come since the last content. Running totals come with content, and say nothing of the end. */
  private hasClosingUsage = false;

  constructor(
    private readonly builder: MessageBuilder,
    private readonly compat: OpenAICompletionsCompat,
    tools: readonly Tool[],
  ) {
    this.calls = new ToolCallAssembler(builder, tools, () => {
      this.endThinking();
      this.endText();
    });
  }

  readEvent(chunk: JsonObject): void {
    const groq = chunk.x_groq as JsonObject | null | undefined;
    this.readUsage(chunk.usage ?? groq?.usage);
    if (!this.isIdentified && chunk.id) {
      this.isIdentified = true;
      this.builder.update({ responseId: labelIn(chunk.id), responseModel: labelIn(chunk.model) });
    }
    this.sources = chunk.search_results ?? chunk.citations ?? this.sources;
    if (chunk.usage) this.hasClosingUsage = true;
    const choices = objectsIn(chunk.choices, "choices");
    if (choices.length > 0) this.builder.start();
    for (const choice of choices) this.readChoice(choice);
    if (isError(chunk.error) || chunk.object === "error" || chunk.type === "error") throw providerError(chunk);
    if (isError(groq?.error)) throw providerError(groq);
  }

  readWhole(body: JsonObject): void {
    this.readEvent(body);
    if (objectsIn(body.choices, "choices").some((choice) => choice.message) || this.finishReason) this.finish();
  }

  readEnd(cause: "[DONE]" | "eof"): void {
    if (this.finishReason || this.refusal) return this.finish();
    if (cause === "eof" || this.builder.blockCount === 0) return;
    // Some servers never give a reason. A gateway may add [DONE] to a broken stream, but would have no usage to report.
    if (this.hasClosingUsage || this.compat.supportsFinishReason === false) return this.finish();
    const advice = "If this server never sends one, set compat.supportsFinishReason to false.";
    throw new FailureError("network", `The stream ended early, without a finish_reason. ${advice}`);
  }

  private readChoice(choice: JsonObject): void {
    if (choice.delta) this.readMessage(objectIn(choice.delta, "delta"), false);
    // Beside or after deltas, `message` only repeats them.
    if (choice.message && this.builder.blockCount === 0) {
      this.readMessage(objectIn(choice.message, "message"), true);
    }
    this.readUsage(choice.usage);
    if (isError(choice.error)) throw providerError({ error: choice.error });
    if (!choice.finish_reason || choice.finish_reason === "null") return;
    // The "stop" that a gateway puts on its last chunk must not hide a limit or a filter.
    if (this.finishReason === undefined || isFinished(this.finishReason)) {
      this.finishReason = textIn(choice.finish_reason, "finish_reason");
      this.builder.update({ rawStopReason: this.finishReason });
      this.mayEnd = true;
    }
  }

  private readMessage(message: JsonObject, isWhole: boolean): void {
    // A server that fills several of these fields puts the same text in each.
    if (isToken(message.reasoning_content)) this.addThinking(`${message.reasoning_content}`, "reasoning_content");
    else if (isToken(message.reasoning)) this.addThinking(`${message.reasoning}`, "reasoning");
    else if (isToken(message.reasoning_text)) this.addThinking(`${message.reasoning_text}`, "reasoning_text");
    if (message.reasoning_details) this.readDetails(message.reasoning_details);
    if (message.reasoning_opaque) {
      this.reasoning.opaque = labelIn(message.reasoning_opaque);
      if (this.firstThinking === undefined) this.thinkingBlock();
    }

    const { content } = message;
    if (isToken(content)) this.addText(`${content}`);
    else if (content) for (const part of objectsIn(content, "content")) this.readPart(part);
    if (message.refusal) this.refusal += textIn(message.refusal, "refusal");
    if (Array.isArray(message.annotations)) for (const each of message.annotations) this.annotations.push(each);
    if (message.extra_content) this.textSignature = JSON.stringify(message.extra_content);

    if (message.tool_calls || message.function_call) this.readCalls(message, isWhole);

    // Groq announces each tool that it runs, and then repeats the entry with its output.
    for (const tool of objectsIn(message.executed_tools, "executed_tools")) {
      if (tool.output !== undefined) this.builder.addProviderBlock(tool);
    }
    for (const image of objectsIn(message.images, "images")) this.builder.addProviderBlock(image);
  }

  private readCalls({ tool_calls, function_call }: JsonObject, isWhole: boolean): void {
    // Some servers send a lone call without its list.
    const listed = isJsonObject(tool_calls) ? [tool_calls] : objectsIn(tool_calls, "tool_calls");
    if (listed.length > 0) this.hasClosingUsage = false;
    if (listed.length === 0) this.calls.readFragments([{ function: function_call }]);
    else if (isWhole) for (const entry of listed) this.calls.readWhole(entry);
    else this.calls.readFragments(listed);
  }

  private readPart(part: JsonObject): void {
    switch (part.type ?? "text") {
      case "text":
      case "output_text":
        return this.addText(textIn(part.text, "text"));
      case "thinking":
        return this.addThinking(joinParts(part.thinking), "content");
      case "reasoning":
        return this.addThinking(joinParts(part.summary ?? part.text), undefined);
      case "refusal":
        this.refusal += textIn(part.refusal, "refusal");
        return;
      case "reference":
        this.annotations.push(part);
        return;
      default:
        this.builder.addProviderBlock(part);
    }
  }

  private readDetails(details: unknown): void {
    for (const piece of objectsIn(details, "reasoning_details")) {
      const text = this.reasoning.addDetail(piece);
      if (this.firstThinking === undefined) this.thinkingBlock();
      if (!this.reasoning.field) this.addThinking(text, undefined);
    }
  }

  private readUsage(usage: unknown): void {
    if (usage) this.builder.setUsage(readUsage(usage, this.compat.countsReasoningOnlyInTotal));
  }

  private addText(text: string): void {
    if (text === "") return;
    this.hasClosingUsage = false;
    if (this.openText === undefined) {
      this.endThinking();
      this.openText = this.lastText = this.builder.startText();
    }
    this.builder.append(this.openText, text);
  }

  private addThinking(text: string, field: ReasoningField | undefined): void {
    if (text === "") return;
    this.hasClosingUsage = false;
    this.reasoning.field ??= field;
    this.builder.append(this.thinkingBlock(), text);
  }

  /** Open text stays open, so that a server that alternates the two makes no more than three blocks. */
  private thinkingBlock(): number {
    this.openThinking ??= this.builder.startThinking({ thinkingSignature: this.reasoning.field });
    this.firstThinking ??= this.openThinking;
    return this.openThinking;
  }

  private endText(): void {
    if (this.openText !== undefined) this.builder.endBlock(this.openText);
    this.openText = undefined;
  }

  private endThinking(): void {
    if (this.openThinking === undefined) return;
    if (this.openThinking === this.firstThinking) this.signThinking(this.openThinking);
    this.builder.endBlock(this.openThinking);
    this.openThinking = undefined;
  }

  private signThinking(contentIndex: number): void {
    const { thinking } = this.builder.block(contentIndex) as ThinkingContent;
    const redacted = thinking === "" || undefined;
    this.builder.updateBlock(contentIndex, { thinkingSignature: this.reasoning.signature(), redacted });
  }

  private finish(): void {
    // Signatures and sources may come long after the block that they belong to.
    if (this.firstThinking !== undefined) this.signThinking(this.firstThinking);
    if (this.lastText !== undefined) {
      const sources = this.annotations.length === 0 && Array.isArray(this.sources) ? this.sources : this.annotations;
      for (const source of sources) this.builder.addCitation(this.lastText, toCitation(source));
      this.builder.updateBlock(this.lastText, { textSignature: this.textSignature });
    }
    const reason = toDoneReason(this.refusal ? "refusal" : (this.finishReason ?? "stop"), this.refusal);
    if (reason !== "length") this.calls.finish();
    this.builder.done(reason);
  }
}

/** Cloudflare sends a token that looks like a number as one. */
function isToken(value: unknown): value is string | number {
  return typeof value === "string" ? value !== "" : typeof value === "number";
}

function joinParts(parts: unknown): string {
  if (typeof parts === "string") return parts;
  return objectsIn(parts, "content").reduce((text, part) => text + textIn(part.text, "text"), "");
}
