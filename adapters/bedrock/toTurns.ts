import { FailureError } from "../../lib/failure.js";
import { isJsonObject } from "../../lib/json.js";
import type { AssistantMessage, ImageContent, Message, TextContent, ToolResultMessage } from "../../lib/messages.js";
import { MISTRAL_CALL_IDS, PLAIN_CALL_IDS, type HistoryRules } from "../history/HistoryRules.js";
import { alternatingTurns, blocksInOrder, type ResponseBlock } from "../history/turns.js";
import type { Traits } from "./traits.js";
import type { ContentBlock, Turn } from "./wire.js";

const IMAGE_TYPE = /^image\/(png|jpe?g|gif|webp)$/i;
const ACKNOWLEDGEMENT: Turn = { role: "assistant", content: [{ text: "(The results are noted.)" }] };

/** What Converse demands of a history, for this model. */
export function historyRules(traits: Traits): HistoryRules {
  return {
    callIds: traits.needsShortCallIds ? MISTRAL_CALL_IDS : PLAIN_CALL_IDS,
    toolNameLength: 64,
    thinkingNeedsSignature: !traits.takesUnsignedThinking,
    thinkingNeedsSequel: true,
    startsWithUser: true,
  };
}

/**
 * A repaired history as Converse's `messages`.
 * Bedrock refuses tool blocks in a request that offers no tools, so without `hasTools` calls and results become text.
 */
export function toTurns(history: readonly Message[], traits: Traits, hasTools: boolean): Turn[] {
  const turns = alternatingTurns(history, (message): ContentBlock[] => {
    if (message.role === "assistant") return responseBlocks(message, hasTools);
    if (message.role === "toolResult") return hasTools ? resultBlocks(message, traits) : resultAsText(message);
    return typeof message.content === "string" ? [{ text: message.content }] : message.content.map(inputBlock);
  });
  return turns.flatMap((turn) =>
    turn.role === "user" && turn.content[0]!.toolResult ? resultsFirst(turn, traits) : turn,
  );
}

function inputBlock(block: TextContent | ImageContent): ContentBlock {
  if (block.type === "text") return { text: block.text };
  const format = IMAGE_TYPE.exec(block.mimeType)?.[1]!.toLowerCase().replace("jpg", "jpeg");
  if (format) return { image: { format, source: { bytes: block.data } } };
  throw new FailureError("invalid_request", `Bedrock takes PNG, JPEG, GIF and WebP images, not "${block.mimeType}".`);
}

/** Of provider blocks, Bedrock takes back only a call that it ran together with its result. */
function responseBlocks(message: AssistantMessage, hasTools: boolean): ContentBlock[] {
  const answered =
    hasTools &&
    message.providerBlocks &&
    new Set(message.providerBlocks.map(({ data }) => (data as ContentBlock).toolResult?.toolUseId));
  const goesBack = ({ toolUse, toolResult }: ContentBlock): boolean => {
    const id = (toolUse ?? toolResult)?.toolUseId;
    return !!id && !!answered && answered.has(id);
  };
  return blocksInOrder(message)
    .filter((block) => block.type !== "provider" || goesBack(block.data as ContentBlock))
    .map((block) => responseBlock(block, hasTools));
}

function responseBlock(block: ResponseBlock, hasTools: boolean): ContentBlock {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "thinking":
      return block.redacted
        ? { reasoningContent: { redactedContent: block.thinkingSignature } }
        : { reasoningContent: { reasoningText: { text: block.thinking, signature: block.thinkingSignature } } };
    case "toolCall":
      return hasTools
        ? { toolUse: { toolUseId: block.id, name: block.name, input: withoutEmptyKeys(block.arguments) } }
        : { text: `[Call ${block.id} of the tool ${block.name}: ${JSON.stringify(block.arguments)}]` };
    case "provider":
      return block.data as ContentBlock;
  }
}

/** A result, followed by any images that it cannot hold. Claude takes none in an error. */
function resultBlocks(result: ToolResultMessage, traits: Traits): ContentBlock[] {
  const { toolCallId, toolName, isError } = result;
  const blocks = result.content.map(inputBlock);
  const moved = traits.takesResultImages && !isError ? [] : blocks.filter((block) => block.image);
  const content = moved.length > 0 ? blocks.filter((block) => !block.image) : blocks;
  if (content.length === 0) content.push({ text: moved.length > 0 ? "(See the image.)" : "(No output.)" });
  if (isError && traits.hasPlainResults) content.unshift({ text: "The tool failed." });
  const status = isError && !traits.hasPlainResults ? "error" : undefined;
  const block = { toolResult: { toolUseId: toolCallId, content, status } };
  return moved.length > 0 ? [block, { text: `From the result of ${toolName}:` }, ...moved] : [block];
}

function resultAsText({ toolCallId, content, isError }: ToolResultMessage): ContentBlock[] {
  return [{ text: `[${isError ? "Error from" : "Result of"} call ${toolCallId}]` }, ...content.map(inputBlock)];
}

function resultsFirst(turn: Turn, traits: Traits): Turn | Turn[] {
  const others = turn.content.filter((block) => !block.toolResult);
  if (others.length === 0) return turn;
  const results = turn.content.filter((block) => block.toolResult);
  if (!traits.hasPlainResults) return { role: "user", content: results.concat(others) };
  return [{ role: "user", content: results }, ACKNOWLEDGEMENT, { role: "user", content: others }];
}

/** Models do write `"": …` in arguments, and Bedrock then refuses every later request. */
function withoutEmptyKeys(value: unknown): unknown {
  if (!hasEmptyKey(value)) return value;
  if (!isJsonObject(value)) return (value as unknown[]).map(withoutEmptyKeys);
  const entries = Object.entries(value).filter(([key]) => key !== "");
  return Object.fromEntries(entries.map(([key, field]) => [key, withoutEmptyKeys(field)]));
}

function hasEmptyKey(value: unknown): boolean {
  return typeof value === "object" && value !== null && ("" in value || Object.values(value).some(hasEmptyKey));
}
