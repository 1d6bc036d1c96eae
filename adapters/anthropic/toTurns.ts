import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";
import type { ImageContent, Message, TextContent, ToolCall, ToolResultMessage } from "../../lib/messages.js";
import { alternatingTurns, blocksInOrder, type ResponseBlock, type Turn } from "../history/turns.js";
import { sendableServerCalls } from "./serverTools.js";

/** A repaired history as the `messages` of a request. */
export function toTurns(history: readonly Message[]): Turn<JsonObject>[] {
  const serverCalls = sendableServerCalls(history);
  const turns = alternatingTurns(history, (message) => {
    if (message.role === "toolResult") return [toToolResult(message)];
    if (message.role === "assistant") {
      return blocksInOrder(message)
        .map((block) => toResponseBlock(block, serverCalls))
        .filter((block) => block !== undefined);
    }
    const { content } = message;
    return typeof content === "string" ? [{ type: "text", text: content }] : content.map(toInputBlock);
  });
  trimPrefill(turns.at(-1));
  return turns;
}

function toInputBlock(block: TextContent | ImageContent): JsonObject {
  if (block.type === "text") return { type: "text", text: block.text };
  return { type: "image", source: { type: "base64", media_type: block.mimeType, data: block.data } };
}

function toToolResult({ toolCallId, content, isError }: ToolResultMessage): JsonObject {
  const blocks = content.map(toInputBlock);
  // A result that is marked as an error must have content, and all of it must be text.
  const hasImage = content.some(({ type }) => type === "image");
  if (isError && (hasImage || blocks.length === 0)) blocks.unshift({ type: "text", text: "The tool failed." });
  return {
    type: "tool_result",
    tool_use_id: toolCallId,
    content: blocks.length > 0 ? blocks : undefined,
    is_error: (isError && !hasImage) || undefined,
  };
}

function toResponseBlock(block: ResponseBlock, serverCalls: ReadonlySet<unknown>): JsonObject | undefined {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text, citations: searchCitations(block) };
    case "thinking":
      return block.redacted
        ? { type: "redacted_thinking", data: block.thinkingSignature }
        : { type: "thinking", thinking: block.thinking, signature: block.thinkingSignature ?? "" };
    case "toolCall": {
      const { id, name, arguments: input } = block;
      return { type: "tool_use", id, name, input, caller: callerOf(block, serverCalls) };
    }
    case "provider": {
      const { data } = block;
      if (!isJsonObject(data) || data.type === "container") return undefined;
      const callId = data.tool_use_id ?? data.id;
      return callId === undefined || serverCalls.has(callId) ? data : undefined;
    }
  }
}

/** Other citations point into documents by number, and are refused when the request has no such document. */
function searchCitations({ citations }: TextContent): unknown[] | undefined {
  const found = citations?.map(({ raw }) => raw).filter((raw) => isJsonObject(raw) && raw.encrypted_index);
  return found?.length ? found : undefined;
}

function callerOf({ thoughtSignature }: ToolCall, serverCalls: ReadonlySet<unknown>): JsonObject | undefined {
  const caller = thoughtSignature && tryParseJson(thoughtSignature);
  return isJsonObject(caller) && serverCalls.has(caller.tool_id) ? caller : undefined;
}

/** Text that the model is to continue must not end in white space. */
function trimPrefill(last: Turn<JsonObject> | undefined): void {
  const block = last?.role === "assistant" ? last.content.at(-1) : undefined;
  if (last && typeof block?.text === "string") last.content.splice(-1, 1, { ...block, text: block.text.trimEnd() });
}
