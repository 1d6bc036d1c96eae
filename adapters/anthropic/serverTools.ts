import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { Message } from "../../lib/messages.js";

const NONE: readonly JsonObject[] = [];

/**
 * The ids of the calls that Anthropic ran itself and will take back. A call and its result may be in different
 * responses, and either is refused without the other, unless the call is in the turn that this request resumes.
 */
export function sendableServerCalls(history: readonly Message[]): Set<unknown> {
  const lastUser = history.findLastIndex(({ role }) => role === "user");
  const made = new Set<unknown>();
  const sendable = new Set<unknown>();
  history.forEach((message, index) => {
    for (const block of providerBlocksOf(message)) {
      if (made.has(block.tool_use_id)) sendable.add(block.tool_use_id);
      else if (block.id !== undefined) (index > lastUser ? sendable : made).add(block.id);
    }
  });
  return sendable;
}

/** The container whose code is waiting for the tool results that end this history. */
export function waitingContainer(history: readonly Message[]): unknown {
  const last = history.findLast(({ role }) => role !== "toolResult");
  return last && providerBlocksOf(last).find(({ type }) => type === "container")?.id;
}

function providerBlocksOf(message: Message): readonly JsonObject[] {
  return (message.role === "assistant" && message.providerBlocks?.map(({ data }) => data).filter(isJsonObject)) || NONE;
}
