import type {
  AssistantContent,
  AssistantMessage,
  ImageContent,
  ProviderBlock,
  TextContent,
  ToolCall,
} from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import type { CallIds } from "./CallIds.js";
import type { HistoryRules } from "./HistoryRules.js";

type InputContent = readonly (TextContent | ImageContent)[];

const IMAGE_NOTE: TextContent = { type: "text", text: "(An image was left out: this model cannot see images.)" };

/** Whether text is empty or all white space, which several APIs refuse alike. */
export function isBlank(text: string): boolean {
  return !text || !/\S/.test(text);
}

/** Whether `model` wrote this message, and so can read its signatures. */
function isWrittenBy(message: AssistantMessage, model: Model): boolean {
  return message.model === model.id && message.provider === model.provider && message.api === model.api;
}

/** The blocks of a user message or tool result that `model` takes. The same array if it takes them all. */
export function repairInput(content: InputContent, model: Model): InputContent {
  const isBlind = model.input?.includes("image") === false;
  if (content.every((block) => (block.type === "text" ? !isBlank(block.text) : !isBlind))) return content;
  return content
    .filter((block) => block.type !== "text" || !isBlank(block.text))
    .map((block) => (isBlind && block.type === "image" ? IMAGE_NOTE : block));
}

/** A response as `model` takes it, with all its tool calls. The same object if nothing had to change. */
export function repairResponse(
  message: AssistantMessage,
  model: Model,
  rules: HistoryRules,
  callIds: CallIds,
): AssistantMessage {
  const isOwn = isWrittenBy(message, model);
  const providerBlocks = isOwn ? message.providerBlocks : undefined;
  const blocks = message.content.map((block) =>
    block.type === "toolCall" ? repairCall(block, isOwn, rules, callIds) : repairProse(block, isOwn, rules),
  );
  if (rules.thinkingNeedsSequel) dropTrailingThinking(blocks, providerBlocks);
  const isUnchanged = blocks.every((block, i) => block === message.content[i]);
  if (isUnchanged && providerBlocks === message.providerBlocks) return message;
  return {
    ...message,
    content: blocks.filter((block) => block !== undefined),
    providerBlocks: providerBlocks && reposition(providerBlocks, blocks),
  };
}

function repairProse(
  block: Exclude<AssistantContent, ToolCall>,
  isOwn: boolean,
  rules: HistoryRules,
): AssistantContent | undefined {
  if (block.type === "thinking") {
    // Sent as text, another model's reasoning would read as something that the assistant had said aloud.
    const isUsable = block.thinkingSignature || !(rules.thinkingNeedsSignature || isBlank(block.thinking));
    return isOwn && isUsable ? block : undefined;
  }
  if (isBlank(block.text)) return isOwn && block.textSignature && rules.keepsSignedBlankText ? block : undefined;
  return isOwn || !(block.textSignature || block.citations) ? block : { type: "text", text: block.text };
}

function repairCall(call: ToolCall, isOwn: boolean, rules: HistoryRules, callIds: CallIds): ToolCall {
  const id = callIds.claim(call.id ?? "", isOwn);
  const name = repairToolName(call.name, rules.toolNameLength);
  const thoughtSignature = isOwn ? call.thoughtSignature : undefined;
  const isUnchanged = id === call.id && name === call.name && thoughtSignature === call.thoughtSignature;
  return isUnchanged && call.arguments
    ? call
    : { ...call, id, name, thoughtSignature, arguments: call.arguments ?? {} };
}

function repairToolName(name: string, length: number | undefined): string {
  if (!name) return "unnamed";
  return length === undefined ? name : name.slice(0, length).replace(/[^\w-]/g, "_");
}

function dropTrailingThinking(
  blocks: (AssistantContent | undefined)[],
  providerBlocks: readonly ProviderBlock[] = [],
): void {
  const followed = providerBlocks.reduce((last, { position }) => Math.max(last, position), 0);
  for (let i = blocks.length - 1; i >= followed && (blocks[i]?.type ?? "thinking") === "thinking"; i--) {
    blocks[i] = undefined;
  }
}

/** Keeps provider blocks between the same neighbours once the gaps in `blocks` are closed. */
function reposition(
  providerBlocks: readonly ProviderBlock[],
  blocks: readonly (AssistantContent | undefined)[],
): ProviderBlock[] {
  let kept = 0;
  const keptBefore = blocks.map((block) => (block ? kept++ : kept));
  return providerBlocks.map(({ position, data }) => ({ position: keptBefore[position] ?? kept, data }));
}
