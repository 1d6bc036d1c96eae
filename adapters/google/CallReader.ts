import { isJsonObject } from "../../lib/json.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { argumentsIn, malformed, objectsIn } from "../provider/fields.js";
import { PartialArgsWriter } from "./PartialArgsWriter.js";
import type { FunctionCall } from "./wire.js";

interface OpenCall {
  readonly id: string | undefined;
  readonly name: string;
  readonly contentIndex: number;
  readonly writer: PartialArgsWriter;
}

/** Reads `functionCall` parts. Gemini sends a call whole; Vertex may name it first and stream its arguments after. */
export class CallReader {
  private readonly open = new Map<string | undefined, OpenCall>();
  private latest: OpenCall | undefined;

  constructor(private readonly builder: MessageBuilder) {}

  /** `isCut` says that the response stops here for some reason other than the model having finished. */
  read(fragment: FunctionCall, thoughtSignature: string | undefined, isCut: boolean): void {
    if (!isJsonObject(fragment as unknown)) throw malformed("functionCall");
    const { builder } = this;
    const { id, name, args, partialArgs, willContinue } = fragment;
    const hasArgs = args !== undefined && args !== null;
    let call = this.open.get(id) ?? (name ? undefined : this.latest);
    const continues = call && (!name || (name === call.name && partialArgs && (id || call.writer.isMidValue)));
    if (continues) {
      if (thoughtSignature) builder.updateBlock(call!.contentIndex, { thoughtSignature });
    } else if (name && typeof name === "string") {
      if (call) this.abandon(call);
      const contentIndex = builder.startToolCall({ id, name, thoughtSignature });
      this.open.set(id, (call = this.latest = { id, name, contentIndex, writer: new PartialArgsWriter() }));
    } else if (name || hasArgs || partialArgs?.length) {
      throw malformed("functionCall");
    }
    if (!call) return;
    // Beside streamed arguments, an empty `args` is only a default.
    if (hasArgs && !((continues || willContinue || partialArgs?.length) && isEmptyObject(args))) {
      builder.append(call.contentIndex, argumentsIn(args));
    }
    for (const arg of objectsIn(partialArgs, "partialArgs")) builder.append(call.contentIndex, call.writer.write(arg));
    if (willContinue || (partialArgs && call.writer.isMidValue) || (isCut && !hasArgs)) return;
    builder.append(call.contentIndex, call.writer.finish());
    this.close(call);
  }

  /** The model has finished, so calls that lack their closing fragment will get no more. */
  finishAll(): void {
    for (const call of this.open.values()) this.abandon(call);
  }

  /** A call left in the middle of a value stays invalid JSON, and so is never run. */
  private abandon(call: OpenCall): void {
    if (!call.writer.isMidValue) this.builder.append(call.contentIndex, call.writer.finish());
    this.close(call);
  }

  private close(call: OpenCall): void {
    this.open.delete(call.id);
    if (this.latest === call) this.latest = undefined;
    this.builder.endBlock(call.contentIndex);
  }
}

function isEmptyObject(value: unknown): boolean {
  return isJsonObject(value) && Object.keys(value).length === 0;
}
