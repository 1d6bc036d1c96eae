import type { AgentMessage } from "../../lib/agentEvents.js";
import { hasFailed, type AssistantContent, type ImageContent } from "../../lib/messages.js";
import type { AgentContext } from "../../lib/tools.js";

/** About right for English and for code. Where it is too hopeful, the recovery from an overflow makes up for it. */
export const CHARACTERS_PER_TOKEN = 4;

const IMAGE_CHARACTERS = 1_200 * CHARACTERS_PER_TOKEN;
const SCHEMA_CHARACTERS = 400;

/** The size of a request: the provider's own count at its last response, and an estimate for what has come since. */
export function estimateContextTokens({ systemPrompt = "", messages, tools = [] }: AgentContext): number {
  let tokens = 0;
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]!;
    const counted = message.role === "assistant" && !hasFailed(message) && message.usage?.totalTokens;
    if (counted) return counted + tokens;
    tokens += estimateTokens(message);
  }
  const preamble = tools.reduce(
    (sum, tool) => sum + (tool.description?.length ?? 0) + SCHEMA_CHARACTERS,
    systemPrompt.length,
  );
  return tokens + Math.ceil(preamble / CHARACTERS_PER_TOKEN);
}

/** The rough size of one message in a request. A failed response is never sent. */
export function estimateTokens(message: AgentMessage): number {
  if (message.role === "assistant" && hasFailed(message)) return 0;
  const { content } = message;
  let characters = typeof content === "string" ? content.length : 0;
  if (Array.isArray(content)) for (const block of content) characters += lengthOf(block);
  return Math.ceil(characters / CHARACTERS_PER_TOKEN);
}

// A file or an application may hold blocks of other kinds and shapes.
function lengthOf(block: AssistantContent | ImageContent): number {
  if (block.type === "image") return IMAGE_CHARACTERS;
  const text = block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : JSON.stringify(block);
  return text?.length ?? 0;
}
