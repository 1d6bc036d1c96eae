import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { AssistantMessage, TextContent, ToolCall, UserMessage } from "../../lib/messages.js";
import { PLAIN_CALL_IDS, type HistoryRules } from "../history/HistoryRules.js";
import { repairHistory } from "../history/repairHistory.js";
import { stringifyWellFormed } from "../provider/stringifyWellFormed.js";
import { blocksInOrder, type ResponseBlock } from "../history/turns.js";
import { dataUrl, joinText, NO_OUTPUT, systemMessage } from "../openai/requestParts.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import type { OpenAIResponsesCompat } from "./dialects.js";
import { readSignature } from "./signatures.js";

// The later parts of a summary have no signature, and need none: the first part's holds the whole item.
const RULES: HistoryRules = {
  callIds: PLAIN_CALL_IDS,
  keepsItemIds: true,
  toolNameLength: 64,
  thinkingNeedsSignature: true,
};

/** Items that ask something of the client, but are not function calls. The API refuses one that has no answer. */
const CLIENT_REQUESTS =
  /^((apply_patch|computer|custom_tool|local_shell|shell|tool_search)_call|mcp_approval_request)$/;

/** The system prompt and the history, as `input`. */
export function toInputItems(call: ProviderCall, compat: OpenAIResponsesCompat): JsonObject[] {
  const system = systemMessage(call, compat);
  const input: JsonObject[] = system ? [system] : [];
  // A call made by the provider's own program is answered to that program.
  const callers = new Map<unknown, unknown>();
  for (const message of repairHistory(call.messages, call.model, RULES)) {
    if (message.role === "user") {
      input.push({ role: "user", content: inputParts(message.content) });
    } else if (message.role === "assistant") {
      for (const item of responseItems(message, compat)) {
        if (item.caller) callers.set(item.call_id, item.caller);
        input.push(item);
      }
    } else {
      const { content } = message;
      const [call_id] = message.toolCallId.split("|");
      const output = content.some(({ type }) => type === "image")
        ? inputParts(content)
        : joinText(content) || NO_OUTPUT;
      input.push({ type: "function_call_output", call_id, output, caller: callers.get(call_id) });
    }
  }
  return input;
}

function inputParts(content: UserMessage["content"]): JsonObject[] {
  if (typeof content === "string") return [{ type: "input_text", text: content }];
  return content.map((block) =>
    block.type === "text"
      ? { type: "input_text", text: block.text }
      : { type: "input_image", image_url: dataUrl(block), detail: "auto" },
  );
}

/**
 * The API pairs a reasoning item with the item after it, by their ids, and refuses either without the other.
 * So reasoning waits until its sequel is known to be sent, and ids are sent only after reasoning that was.
 */
function responseItems(message: AssistantMessage, compat: OpenAIResponsesCompat): JsonObject[] {
  const blocks = blocksInOrder(message);
  const items: JsonObject[] = [];
  let waiting: (JsonObject | undefined)[] = [];
  let sendsIds = false;
  for (const block of blocks) {
    if (block.type === "thinking") {
      waiting.push(reasoningItem(block.thinkingSignature));
      continue;
    }
    const isSent = block.type !== "provider" || isReturnable(block.data, blocks, compat);
    if (waiting.length > 0) sendsIds = isSent && waiting.at(-1) !== undefined;
    if (isSent) for (const reasoning of waiting) if (reasoning) items.push(reasoning);
    waiting = [];
    if (block.type === "text") addText(items, block, sendsIds);
    else if (block.type === "toolCall") items.push(callItem(block, sendsIds));
    else if (isSent) items.push(block.data as JsonObject);
  }
  return items;
}

/** With nothing stored on the server, an item is of use only if it carries the reasoning itself. */
function reasoningItem(signature: string | undefined): JsonObject | undefined {
  const { type, status, summary, content, encrypted_content, ...rest } = readSignature(signature);
  const hasContent = Array.isArray(content) && content.length > 0;
  if (type !== "reasoning" || !(encrypted_content || hasContent)) return undefined;
  return {
    type,
    ...rest,
    summary: summary ?? [],
    content: hasContent ? content : undefined,
    encrypted_content: encrypted_content || undefined,
  };
}

function addText(items: JsonObject[], { text, textSignature, citations = [] }: TextContent, sendsIds: boolean): void {
  const { id, phase } = readSignature(textSignature);
  if (!sendsIds || !isItemId(id, "msg")) {
    items.push({ type: "message", role: "assistant", content: text, phase });
    return;
  }
  const part = { type: "output_text", text, annotations: citations.map(({ raw }) => raw) };
  const last = items.at(-1);
  if (last?.type === "message" && last.id === id) (last.content as JsonObject[]).push(part);
  else items.push({ type: "message", role: "assistant", id, status: "completed", content: [part], phase });
}

function callItem(call: ToolCall, sendsIds: boolean): JsonObject {
  // Pi keeps the item's id after a bar in the call's.
  const [call_id, idAfterBar] = call.id.split("|");
  const { id = idAfterBar, namespace, caller } = readSignature(call.thoughtSignature);
  return {
    type: "function_call",
    id: sendsIds && isItemId(id, "fc") ? id : undefined,
    call_id,
    name: call.name,
    arguments: stringifyWellFormed(call.arguments),
    namespace,
    caller,
  };
}

function isItemId(id: unknown, prefix: string): boolean {
  return typeof id === "string" && id.startsWith(prefix) && PLAIN_CALL_IDS.pattern.test(id);
}

function isReturnable(item: unknown, blocks: readonly ResponseBlock[], compat: OpenAIResponsesCompat): boolean {
  if (!isJsonObject(item)) return false;
  if (!CLIENT_REQUESTS.test(`${item.type}`) || item.execution === "server") return true;
  if (item.type === "custom_tool_call" && compat.runsCustomTools) return true;
  return blocks.some((block) => {
    const other = block.type === "provider" && isJsonObject(block.data) ? block.data : undefined;
    return other !== undefined && other.call_id === item.call_id && `${other.type}`.endsWith("_output");
  });
}
