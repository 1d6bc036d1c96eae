import { isJsonObject } from "../../lib/json.js";
import type { AssistantMessage, ImageContent, Message, TextContent, ToolResultMessage } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import { PLAIN_CALL_IDS, type HistoryRules } from "../history/HistoryRules.js";
import { repairHistory } from "../history/repairHistory.js";
import { blocksInOrder, groupResults } from "../history/turns.js";
import { geminiVersion, isVertex, type GoogleCompat } from "./traits.js";
import type { Content, Part } from "./wire.js";

const RULES: HistoryRules = { callIds: PLAIN_CALL_IDS, keepsSignedBlankText: true, startsWithUser: true };

/** Google's stand-in for a call that Gemini did not sign: https://ai.google.dev/gemini-api/docs/thought-signatures */
const UNSIGNED = "skip_thought_signature_validator";

interface Dialect {
  readonly sendsIds: boolean;
  /** From Gemini 3, the first call of a turn must be signed, and a result may hold images. */
  readonly isGemini3: boolean;
}

/** The history as Gemini's `contents`. */
export function toContents(messages: readonly Message[], model: Model): Content[] {
  const isGemini3 = geminiVersion(model) >= 3;
  const sendsIds = (model.compat as GoogleCompat | undefined)?.requiresToolCallId ?? (isGemini3 || !isVertex(model));
  const dialect = { isGemini3, sendsIds };
  const contents: Content[] = [];
  for (const group of groupResults(repairHistory(messages, model, RULES))) {
    if (Array.isArray(group)) {
      contents.push(...resultTurns(group, dialect));
    } else if (group.role === "user") {
      const { content } = group;
      contents.push({
        role: "user",
        parts: typeof content === "string" ? [{ text: content }] : content.map(inputPart),
      });
    } else {
      const parts = modelParts(group, dialect);
      const last = contents.at(-1);
      // A turn with calls is refused unless the turn before it is the user's.
      if (last?.role === "model") for (const part of parts) last.parts.push(part);
      else if (parts.length > 0) contents.push({ role: "model", parts });
    }
  }
  return contents;
}

function inputPart(block: TextContent | ImageContent): Part {
  return block.type === "text" ? { text: block.text } : { inlineData: { mimeType: block.mimeType, data: block.data } };
}

function modelParts(message: AssistantMessage, { sendsIds, isGemini3 }: Dialect): Part[] {
  const parts: Part[] = [];
  let standIn = isGemini3 ? UNSIGNED : undefined;
  for (const block of blocksInOrder(message)) {
    if (block.type === "text") {
      parts.push({ text: block.text, thoughtSignature: block.textSignature });
    } else if (block.type === "thinking") {
      parts.push({ text: block.thinking, thought: true, thoughtSignature: block.thinkingSignature });
    } else if (block.type === "toolCall") {
      const functionCall = { id: sendsIds ? block.id : undefined, name: block.name, args: block.arguments };
      parts.push({ functionCall, thoughtSignature: block.thoughtSignature || standIn });
      standIn = undefined;
    } else if (isJsonObject(block.data) && !block.data.groundingMetadata) {
      parts.push(block.data);
    }
  }
  return parts;
}

/** One turn with exactly a part for each call, then one with any images that the results could not hold. */
function resultTurns(results: readonly ToolResultMessage[], { sendsIds, isGemini3 }: Dialect): Content[] {
  const imageParts: Part[] = [];
  const parts = results.map(({ toolCallId, toolName, content, isError }): Part => {
    const images = content.filter((block) => block.type === "image").map(inputPart);
    const texts = content.filter((block) => block.type === "text").map(({ text }) => text);
    const text = texts.join("\n") || (images.length > 0 ? "(See the image.)" : "");
    if (images.length > 0 && !isGemini3) imageParts.push({ text: `From the result of ${toolName}:` }, ...images);
    return {
      functionResponse: {
        id: sendsIds ? toolCallId : undefined,
        name: toolName,
        response: isError ? { error: text } : { output: text },
        parts: isGemini3 && images.length > 0 ? images : undefined,
      },
    };
  });
  const turn: Content = { role: "user", parts };
  return imageParts.length > 0 ? [turn, { role: "user", parts: imageParts }] : [turn];
}
