import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";
import type { ThinkingContent } from "../../lib/messages.js";
import { textIn } from "../provider/fields.js";

// A thinking block's signature says how to send it back, in the forms that Pi uses: the name of the field that the text
// came in, a JSON list of `reasoning_details`, or a JSON object with that `field` and Copilot's `reasoning_opaque`.

/** The field that reasoning text came in. `content` means among its parts, as Mistral sends it. */
export type ReasoningField = "reasoning_content" | "reasoning" | "reasoning_text" | "content";

const PLAIN_FIELDS: readonly unknown[] = ["reasoning_content", "reasoning", "reasoning_text"];

/** Collects what a response says of its reasoning besides the text. */
export class ReasoningRecord {
  /** Where the text came, unless that was only in `reasoning_details`. */
  field: ReasoningField | undefined;
  /** Copilot's `reasoning_opaque`. */
  opaque: string | undefined;
  private readonly details: Record<string, unknown>[] = [];

  /** Adds a streamed piece of `reasoning_details`, and gives its readable text. */
  addDetail(piece: JsonObject): string {
    const textField = piece.type === "reasoning.summary" ? "summary" : "text";
    const text = textIn(piece[textField], "reasoning_details");
    const last = this.details.at(-1);
    if (last && continues(last, piece, text)) {
      for (const key in piece) if (key !== textField && piece[key] && !last[key]) last[key] = piece[key];
      last[textField] = ((last[textField] as string | undefined) ?? "") + text;
    } else {
      this.details.push({ ...piece });
    }
    return text;
  }

  /** The signature for the response's first thinking block. */
  signature(): string | undefined {
    if (this.details.length > 0) return JSON.stringify(this.details);
    return this.opaque ? JSON.stringify({ field: this.field, reasoning_opaque: this.opaque }) : this.field;
  }
}

function continues(entry: JsonObject, piece: JsonObject, text: string): boolean {
  const isText = piece.type === "reasoning.text" || piece.type === "reasoning.summary";
  const agrees = (key: string): boolean => (piece[key] ?? entry[key]) === (entry[key] ?? piece[key]);
  // A signature covers the text before it, so more text is another entry.
  const isSealed = Boolean(entry.signature) && (text !== "" || Boolean(piece.signature));
  return isText && piece.type === entry.type && agrees("index") && agrees("id") && !isSealed;
}

/** The fields of an assistant message that return its reasoning in the way it came. */
export function reasoningFields(blocks: readonly ThinkingContent[]): JsonObject {
  const fields: Record<string, unknown> = {};
  for (const { thinking, thinkingSignature = "" } of blocks) {
    const record = /^[[{]/.test(thinkingSignature) ? tryParseJson(thinkingSignature) : { field: thinkingSignature };
    if (Array.isArray(record)) {
      const details = [...((fields.reasoning_details as unknown[] | undefined) ?? []), ...record.filter(isReturnable)];
      if (details.length > 0) fields.reasoning_details = details;
    } else if (isJsonObject(record)) {
      const field = record.field as string;
      if (PLAIN_FIELDS.includes(field)) fields[field] = ((fields[field] as string | undefined) ?? "") + thinking;
      if (record.reasoning_opaque) fields.reasoning_opaque = record.reasoning_opaque;
    }
  }
  return fields;
}

/** Claude refuses thinking that was cut off before its signature. */
function isReturnable(detail: unknown): boolean {
  if (!isJsonObject(detail)) return false;
  return detail.type !== "reasoning.text" || Boolean(detail.signature) || !`${detail.format}`.startsWith("anthropic");
}
