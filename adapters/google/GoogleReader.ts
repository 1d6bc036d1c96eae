import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { DoneReason } from "../../lib/messages.js";
import { malformed, objectsIn, stringIn } from "../provider/malformed.js";
import type { ResponseReader } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { CallReader } from "./CallReader.js";
import { blockedPromptError, doneReasonOf, finishError } from "./finishReasons.js";
import { Sources } from "./Sources.js";
import type { Candidate, GenerateContentResponse, Part, UsageMetadata } from "./wire.js";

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
  private responseId: string | undefined;
  private modelVersion: string | undefined;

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
    if (error) throw providerError(event);
    if (responseId !== this.responseId || modelVersion !== this.modelVersion) {
      this.responseId = responseId;
      this.modelVersion = modelVersion;
      this.builder.update({ responseId, responseModel: modelVersion });
    }
    if (usageMetadata) this.readUsage(usageMetadata);
    if (promptFeedback?.blockReason && promptFeedback.blockReason !== "BLOCKED_REASON_UNSPECIFIED") {
      this.builder.update({ rawStopReason: promptFeedback.blockReason });
      throw blockedPromptError(promptFeedback.blockReason, promptFeedback.blockReasonMessage);
    }
    if (!candidates) return;
    this.builder.start();
    for (const candidate of objectsIn(candidates, "candidates")) if (!candidate.index) this.readCandidate(candidate);
  }

  readWhole(body: JsonObject): void {
    this.readEvent(body);
    this.readEnd();
  }

  readEnd(): void {
    if (!this.doneReason) return;
    if (this.doneReason === "stop") this.calls.finishAll();
    this.sources?.cite();
    this.builder.done(this.doneReason);
  }

  private readCandidate(candidate: Candidate): void {
    const { content, finishMessage } = candidate;
    const stated = stringIn(candidate.finishReason, "finishReason");
    const finishReason = stated === "FINISH_REASON_UNSPECIFIED" ? undefined : stated;
    const doneReason = finishReason ? doneReasonOf(finishReason) : undefined;
    const isCut = !!finishReason && doneReason !== "stop";
    if (content && !isJsonObject(content)) throw malformed("content");
    if (content?.parts) for (const part of objectsIn(content.parts, "parts")) this.readPart(part, isCut);
    if (candidate.groundingMetadata || candidate.citationMetadata) {
      (this.sources ??= new Sources(this.builder)).collect(candidate);
    }
    if (!finishReason) return;
    this.builder.update({ rawStopReason: finishReason });
    if (!doneReason) {
      this.sources?.cite();
      throw finishError(finishReason, finishMessage);
    }
    // A trailing STOP must not hide that the limit was reached.
    if (this.doneReason !== "length") this.doneReason = doneReason;
  }

  private readPart(part: Part, isCut: boolean): void {
    const { text, functionCall } = part;
    const thoughtSignature = stringIn(part.thoughtSignature, "thoughtSignature");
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
