import { FailureError } from "../../lib/failure.js";
import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { DoneReason } from "../../lib/messages.js";
import { isError, labelIn, malformed, objectsIn, textIn } from "../provider/fields.js";
import type { ResponseReader } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { isFinished, toDoneReason } from "../provider/stopReasons.js";
import { CallReader } from "./CallReader.js";
import { Sources } from "./Sources.js";
import type { Candidate, GenerateContentResponse, Part, PromptFeedback, UsageMetadata } from "./wire.js";

/** The fields that make a part one which Google ran or made itself, and which it wants back on the next turn. */
const PROVIDER_FIELDS = ["executableCode", "codeExecutionResult", "toolCall", "toolResponse", "inlineData", "fileData"];

/** Reads Gemini and Vertex responses. They have no blocks: a run of parts of one kind makes one. */
export class GoogleReader implements ResponseReader {
  private readonly calls: CallReader;
  private sources: Sources | undefined;
  /** The text or thinking block that the next part of its kind extends. */
  private run: { readonly contentIndex: number; readonly isThought: boolean; signature?: string } | undefined;
  private doneReason: DoneReason | undefined;
  private isAfterServerTool = false;
  private isIdentified = false;

  constructor(private readonly builder: MessageBuilder) {
    this.calls = new CallReader(builder);
  }

  /** There is no end marker. Usage may follow the finish reason, and so may the answer, after a tool that Google ran. */
  get mayEnd(): boolean {
    return this.doneReason === "length" || (this.doneReason === "stop" && !this.isAfterServerTool);
  }

  readEvent(event: JsonObject): void {
    const { candidates, usageMetadata, promptFeedback, responseId, modelVersion, error } =
      event as GenerateContentResponse;
    if (isError(error)) throw providerError(event);
    if (!this.isIdentified && (responseId || modelVersion)) {
      this.isIdentified = true;
      this.builder.update({ responseId: labelIn(responseId), responseModel: labelIn(modelVersion) });
    }
    if (usageMetadata) this.readUsage(usageMetadata);
    if (promptFeedback) this.readFeedback(promptFeedback);
    if (!candidates) return;
    this.builder.start();
    for (const candidate of objectsIn(candidates, "candidates")) if (!candidate.index) this.readCandidate(candidate);
  }

  readWhole(body: JsonObject): void {
    this.readEvent(body);
    if (this.builder.blockCount > 0) this.doneReason ??= "stop";
    this.readEnd();
  }

  readEnd(): void {
    if (!this.doneReason) return;
    if (this.doneReason === "stop") this.calls.finishAll();
    this.citeSources();
    this.builder.done(this.doneReason);
  }

  private readFeedback({ blockReason, blockReasonMessage }: PromptFeedback): void {
    if (!blockReason || blockReason.endsWith("_UNSPECIFIED")) return;
    this.builder.update({ rawStopReason: blockReason });
    const ending = blockReasonMessage ? `: ${blockReasonMessage}` : ".";
    throw new FailureError("content_filter", `The provider blocked the prompt (${blockReason})${ending}`);
  }

  private readCandidate(candidate: Candidate): void {
    const { content, finishMessage } = candidate;
    const stated = textIn(candidate.finishReason, "finishReason");
    const finishReason = stated === "FINISH_REASON_UNSPECIFIED" ? "" : stated;
    const isCut = finishReason !== "" && !isFinished(finishReason);
    if (content && !isJsonObject(content)) throw malformed("content");
    if (content?.parts) for (const part of objectsIn(content.parts, "parts")) this.readPart(part, isCut);
    if (candidate.groundingMetadata || candidate.citationMetadata) {
      (this.sources ??= new Sources(this.builder)).collect(candidate);
    }
    // A trailing STOP must not hide that the limit was reached.
    if (!finishReason || this.doneReason === "length") return;
    this.builder.update({ rawStopReason: finishReason });
    // A response that is stopped for recitation names what it recited.
    if (isCut) this.citeSources();
    this.doneReason = toDoneReason(finishReason, finishMessage);
  }

  private citeSources(): void {
    this.sources?.cite();
    this.sources = undefined;
  }

  private readPart(part: Part, isCut: boolean): void {
    const { text, functionCall } = part;
    const thoughtSignature = textIn(part.thoughtSignature, "thoughtSignature") || undefined;
    if (text || functionCall?.name) this.resume(false);
    if (text) this.readText(text, part.thought === true, functionCall ? undefined : thoughtSignature);
    if (functionCall) {
      this.endRun();
      this.calls.read(functionCall, thoughtSignature, isCut);
    } else if (text) {
      return;
    } else if (PROVIDER_FIELDS.some((field) => part[field])) {
      this.resume(!part.inlineData && !part.fileData);
      this.endRun();
      this.builder.addProviderBlock(part);
    } else if (thoughtSignature) {
      this.readText("", part.thought === true, thoughtSignature);
    }
  }

  /** Content after a STOP shows that it was not the last, so the response needs another to be complete. */
  private resume(isServerTool: boolean): void {
    if (this.doneReason === "stop") this.doneReason = undefined;
    this.isAfterServerTool = isServerTool;
  }

  private readText(text: string, isThought: boolean, signature: string | undefined): void {
    const { builder } = this;
    let { run } = this;
    // A block holds one signature, and every signature must go back.
    if (run?.isThought !== isThought || (signature && run.signature && signature !== run.signature)) {
      this.endRun();
      run = this.run = { contentIndex: isThought ? builder.startThinking() : builder.startText(), isThought };
    }
    if (signature) {
      run.signature = signature;
      builder.updateBlock(run.contentIndex, { [isThought ? "thinkingSignature" : "textSignature"]: signature });
    }
    builder.append(run.contentIndex, text);
  }

  private endRun(): void {
    if (this.run) this.builder.endBlock(this.run.contentIndex);
    this.run = undefined;
  }

  /** Some events leave counts out, which then keep their earlier values. */
  private readUsage(usage: UsageMetadata): void {
    const { promptTokenCount: prompt, candidatesTokenCount: answer, thoughtsTokenCount: reasoning } = usage;
    const cacheRead = usage.cachedContentTokenCount ?? 0;
    this.builder.setUsage({
      input: prompt ? Math.max(0, prompt + (usage.toolUsePromptTokenCount ?? 0) - cacheRead) : undefined,
      cacheRead: prompt ? cacheRead : undefined,
      output: (answer ?? 0) + (reasoning ?? 0) || undefined,
      reasoning,
    });
  }
}
