import { isJsonObject, tryParseJson, type JsonObject } from "../../../lib/json.js";
import { CallLedger, demand, demandWellFormed, fieldsOf, hasText, matches, objectsIn } from "./rules.js";

const NAME = /^[\w-]{1,64}$/;
/** Mistral serves Chat Completions with rules of its own. Gateways put a vendor before the name, and adapt requests. */
const MISTRAL_MODEL = /^(open-)?(mistral|mixtral|ministral|magistral|codestral|devstral|pixtral)-/;

/** @see https://platform.openai.com/docs/api-reference/chat/create */
export function checkCompletions(body: JsonObject): void {
  const messages = objectsIn(body.messages, "messages");
  const isMistral = matches(body.model, MISTRAL_MODEL);
  demand(messages.length > 0, "messages cannot be empty");
  demand(!Array.isArray(body.tools) || body.tools.length > 0, "tools cannot be an empty array");
  checkCommon(body, (tool) => fieldsOf(tool.function).name);
  const ledger = new CallLedger(isMistral ? /^[A-Za-z0-9]{9}$/ : /^.{1,40}$/s);
  messages.forEach((message, index) => {
    const { role, content } = message;
    demand(matches(role, /^(system|developer|user|assistant|tool)$/), `unexpected role: ${role}`);
    if (role === "tool") ledger.answer(message.tool_call_id);
    else ledger.settle();
    const followsTool = messages[index - 1]?.role === "tool";
    demand(!(isMistral && role === "user" && followsTool), "unexpected role user after role tool");
    const calls = objectsIn(message.tool_calls, "tool_calls");
    demand(calls.length > 0 || !message.tool_calls, "tool_calls cannot be an empty array");
    for (const call of calls) {
      ledger.call(call.id);
      checkCall(fieldsOf(call.function));
    }
    if (typeof content === "string") return;
    const parts = objectsIn(content, "content");
    demand(parts.length > 0 || calls.length > 0, `a ${role} message needs content`);
    demand(role === "user" || parts.every(({ type }) => type !== "image_url"), "only user messages may have images");
  });
  ledger.settle();
}

/** @see https://platform.openai.com/docs/api-reference/responses/create */
export function checkResponses(body: JsonObject): void {
  checkCommon(body, (tool) => tool.name);
  demand(Number(body.max_output_tokens ?? 16) >= 16, "max_output_tokens must be at least 16");
  if (typeof body.input === "string") return;
  const items = objectsIn(body.input, "input");
  demand(items.length > 0, "input cannot be empty");
  const ledger = new CallLedger(NAME);
  const itemIds = new Set<unknown>();
  items.forEach((item, index) => {
    const { type = "message", id } = item;
    if (id !== undefined) {
      demand(matches(id, NAME), `the item id ${id} does not match ${NAME}`);
      demand(!itemIds.has(id), `duplicate item: ${id}`);
      itemIds.add(id);
    }
    if (type === "message") checkMessageItem(item);
    if (type === "message" && item.role !== "assistant") ledger.settle();
    if (type === "reasoning") checkReasoningItem(item, items[index + 1], body);
    if (type === "function_call_output") ledger.answer(item.call_id);
    if (type === "function_call") {
      demand(id === undefined || matches(id, /^fc/), `a function_call's id must begin with fc: ${id}`);
      ledger.call(item.call_id);
      checkCall(item);
    }
  });
  ledger.settle();
}

function checkCommon(body: JsonObject, nameOf: (tool: JsonObject) => unknown): void {
  const tools = objectsIn(body.tools, "tools");
  demand(hasText(body.model), "model is required");
  demand(tools.length > 0 || !body.tool_choice, "tool_choice may only be given with tools");
  for (const tool of tools) {
    demand(tool.type !== "function" || matches(nameOf(tool), NAME), `a tool's name does not match ${NAME}`);
  }
}

function checkCall({ name, arguments: text }: JsonObject): void {
  demand(matches(name, /^[\w-]+$/), `the function name ${JSON.stringify(name)} does not match ${NAME}`);
  const parsed = typeof text === "string" ? tryParseJson(text) : undefined;
  demand(isJsonObject(parsed), "a call's arguments must be a JSON object in a string");
  demandWellFormed(parsed);
}

function checkMessageItem({ id, role, content }: JsonObject): void {
  demand(matches(role, /^(system|developer|user|assistant)$/), `unexpected role: ${role}`);
  demand(id === undefined || matches(id, /^msg/), `a message's id must begin with msg: ${id}`);
  if (typeof content === "string") return;
  const allowed = role === "assistant" ? /^(output_text|refusal)$/ : /^input_/;
  for (const { type } of objectsIn(content, "content")) {
    demand(matches(type, allowed), `a ${role} message cannot have ${type} content`);
  }
}

function checkReasoningItem(item: JsonObject, next: JsonObject | undefined, body: JsonObject): void {
  demand(Array.isArray(item.summary), "a reasoning item needs a summary");
  const isFollowed = next && (next.role ?? "assistant") === "assistant" && next.type !== "function_call_output";
  demand(isFollowed, `the reasoning item ${item.id} was provided without its required following item`);
  const isKnown = body.store !== false || !item.id || item.encrypted_content || item.content;
  demand(isKnown, `item ${item.id} not found: items are not kept when store is false`);
}
