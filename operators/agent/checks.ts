import type { AgentMessage } from "../../lib/agentEvents.js";
import { FailureError } from "../../lib/failure.js";
import { isJsonObject } from "../../lib/json.js";
import type { AgentTool } from "../../lib/tools.js";

/** Throws unless `messages` is an array of messages. `origin` names where it came from. */
export function checkMessages<T extends AgentMessage>(origin: string, messages: readonly T[]): readonly T[] {
  if (Array.isArray(messages) && messages.every((message) => typeof message?.role === "string")) return messages;
  throw new FailureError("invalid_request", `Expected an array of messages, each with a role, from ${origin}.`);
}

/** Throws unless `tools` is absent, or an array in which a name finds one tool. */
export function checkTools(tools: readonly AgentTool[] | undefined): void {
  if (!tools) return;
  if (!Array.isArray(tools) || !tools.every((tool) => isJsonObject(tool) && typeof tool.name === "string")) {
    throw new FailureError("invalid_request", "tools must be an array of tools, each with a name.");
  }
  const names = new Set<string>();
  for (const { name } of tools) {
    if (names.has(name)) throw new FailureError("invalid_request", `Two tools are named ${name}.`);
    names.add(name);
  }
}

/** Throws unless the option called `name` is absent, or at least 1. */
export function checkLimit(name: string, limit: number | undefined): void {
  if (limit === undefined || limit >= 1) return;
  throw new FailureError("invalid_request", `${name} must be at least 1, but it is ${limit}.`);
}
