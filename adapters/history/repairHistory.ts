import {
  hasFailed,
  toolCallsOf,
  type AssistantMessage,
  type Message,
  type ToolCall,
  type ToolResultMessage,
  type UserMessage,
} from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import { CallIds } from "./CallIds.js";
import type { HistoryRules } from "./HistoryRules.js";
import { isBlank, repairInput, repairResponse } from "./repairContent.js";

/** The place that is kept for a call's result, directly after the call's message. */
interface Slot {
  readonly index: number;
  readonly call: ToolCall;
  /** The next call of the same message that had the same id. */
  readonly next: Slot | undefined;
}

const OPENING: UserMessage = { role: "user", content: "(The conversation begins.)" };
const NO_RESULT: ToolResultMessage["content"] = [
  { type: "text", text: "This call was interrupted and has no result." },
];

/**
 * The history as `model` will take it, whichever models wrote it and wherever it was interrupted.
 *
 * - Each tool call has a distinct id and exactly one result. The results follow their message, in the calls' order.
 * - Failed and unfinished responses, their results, results without a call, blank text and empty messages are left out.
 * - Thinking, signatures, citations and provider blocks go only to the model that made them.
 *
 * A tool result may be left with no content. `messages` is not changed, and messages that need no repair are not copied.
 */
export function repairHistory(messages: readonly Message[], model: Model, rules: HistoryRules): Message[] {
  const repaired: Message[] = [];
  const callIds = new CallIds(rules);
  // By the caller's id. Some servers use the same ids on every turn, so a result answers the latest call with its id.
  const awaited = new Map<string, Slot | undefined>();

  function addUser(message: UserMessage): void {
    const content = typeof message.content === "string" ? message.content : repairInput(message.content, model);
    if (typeof content === "string" ? isBlank(content) : content.length === 0) return;
    repaired.push(content === message.content ? message : { ...message, content });
  }

  function addResponse(message: AssistantMessage): void {
    const originals = toolCallsOf(message);
    for (const { id } of originals) awaited.delete(id);
    if (hasFailed(message) || message.stopReason === "pending") return;
    const response = repairResponse(message, model, rules, callIds);
    if (response.content.length === 0 && !response.providerBlocks?.length) return;
    if (rules.startsWithUser && repaired.length === 0) repaired.push(OPENING);
    const first = repaired.push(response);
    const calls = response === message ? originals : toolCallsOf(response);
    for (const { id, name } of calls) {
      repaired.push({ role: "toolResult", toolCallId: id, toolName: name, content: NO_RESULT, isError: true });
    }
    for (let i = calls.length - 1; i >= 0; i--) {
      const { id } = originals[i]!;
      awaited.set(id, { index: first + i, call: calls[i]!, next: awaited.get(id) });
    }
  }

  function addResult(message: ToolResultMessage): void {
    const slot = awaited.get(message.toolCallId);
    if (!slot) return;
    awaited.set(message.toolCallId, slot.next);
    const { id, name } = slot.call;
    const content = repairInput(message.content, model);
    const isUnchanged = id === message.toolCallId && name === message.toolName && content === message.content;
    repaired[slot.index] = isUnchanged ? message : { ...message, toolCallId: id, toolName: name, content };
  }

  for (const message of messages) {
    if (message.role === "user") addUser(message);
    else if (message.role === "assistant") addResponse(message);
    else addResult(message);
  }
  return repaired;
}
