import { tryParseJson, type JsonObject } from "../../lib/json.js";
import {
  textOf,
  toolCallsOf,
  type AssistantMessage,
  type ImageContent,
  type TextContent,
  type ToolCall,
  type ToolResultMessage,
  type UserMessage,
} from "../../lib/messages.js";
import { MISTRAL_CALL_IDS, type CallIdRule } from "../history/HistoryRules.js";
import { repairHistory } from "../history/repairHistory.js";
import { stringifyWellFormed } from "../provider/stringifyWellFormed.js";
import { groupResults } from "../history/turns.js";
import { dataUrl, joinText, NO_OUTPUT, systemMessage } from "../openai/requestParts.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import type { OpenAICompletionsCompat } from "./dialects.js";
import { reasoningFields } from "./reasoning.js";

/** One entry of `messages`. */
export type ChatMessage = JsonObject & {
  readonly role: "system" | "developer" | "user" | "assistant" | "tool";
  readonly content: string | readonly JsonObject[] | null;
};

// Kimi's own ids, such as `functions.add:0`, must come back unchanged.
const OPENAI_CALL_IDS: CallIdRule = { pattern: /^[\w.:-]{1,40}$/, length: 24 };
const BRIDGE: ChatMessage = { role: "assistant", content: "(Tool results received.)" };
// https://ai.google.dev/gemini-api/docs/thought-signatures#faqs
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

/** The system prompt and the history, as `messages`. */
export function toChatMessages(call: ProviderCall, compat: OpenAICompletionsCompat): ChatMessage[] {
  const system = systemMessage(call, compat);
  const messages: ChatMessage[] = system ? [system] : [];

  function addUser(content: UserMessage["content"]): void {
    if (compat.requiresAssistantAfterToolResult && messages.at(-1)?.role === "tool") messages.push(BRIDGE);
    messages.push({ role: "user", content: userContent(content) });
  }

  const callIds = compat.toolCallIdFormat === "mistral" ? MISTRAL_CALL_IDS : OPENAI_CALL_IDS;
  for (const entry of groupResults(repairHistory(call.messages, call.model, { callIds, toolNameLength: 64 }))) {
    if (Array.isArray(entry)) {
      for (const result of entry) messages.push(toolMessage(result, compat));
      // A tool message holds only text, and nothing may come between the results of one step.
      const images = entry.flatMap(captionedImages);
      if (images.length > 0) addUser(images);
    } else if (entry.role === "user") {
      addUser(entry.content);
    } else if (entry.content.some((block) => block.type !== "thinking")) {
      messages.push(assistantMessage(entry, compat));
    }
  }
  return messages;
}

function userContent(content: UserMessage["content"]): ChatMessage["content"] {
  if (typeof content === "string") return content;
  // Servers for text-only models may take nothing but a string.
  if (content.every((block) => block.type === "text")) return joinText(content);
  return content.map((block) =>
    block.type === "text"
      ? { type: "text", text: block.text }
      : { type: "image_url", image_url: { url: dataUrl(block) } },
  );
}

function toolMessage(
  { toolCallId, toolName, content }: ToolResultMessage,
  compat: OpenAICompletionsCompat,
): ChatMessage {
  return {
    role: "tool",
    tool_call_id: toolCallId,
    name: compat.requiresToolResultName ? toolName : undefined,
    content: joinText(content) || (content.length > 0 ? "(The image follows in a user message.)" : NO_OUTPUT),
  };
}

function captionedImages({ toolCallId, toolName, content }: ToolResultMessage): (TextContent | ImageContent)[] {
  const images = content.filter((block) => block.type === "image");
  return images.length > 0
    ? [{ type: "text", text: `From the result of ${toolName} (${toolCallId}):` }, ...images]
    : [];
}

function assistantMessage(message: AssistantMessage, compat: OpenAICompletionsCompat): ChatMessage {
  const thoughts = message.content.filter((block) => block.type === "thinking");
  const thinking = thoughts.map((block) => block.thinking).join("");
  const text = textOf(message);
  const calls = toolCallsOf(message);

  let content: ChatMessage["content"] = text;
  if (thinking && compat.requiresThinkingAsText) {
    content = text ? `${thinking}\n\n${text}` : thinking;
  } else if (thinking && thoughts[0]!.thinkingSignature === "content") {
    const thought = { type: "thinking", thinking: [{ type: "text", text: thinking }] };
    content = text ? [thought, { type: "text", text }] : [thought];
  }
  const signedText = message.content.findLast((block) => block.type === "text");
  return {
    role: "assistant",
    content: content || (compat.requiresNonNullAssistantContent ? "" : null),
    reasoning_content: compat.requiresReasoningContentOnAssistantMessages ? thinking : undefined,
    ...(!compat.requiresThinkingAsText && reasoningFields(thoughts)),
    tool_calls: calls.length > 0 ? calls.map((call, i) => toolCall(call, i === 0, compat)) : undefined,
    extra_content: extraContent(signedText?.textSignature),
  };
}

function toolCall(call: ToolCall, isFirst: boolean, compat: OpenAICompletionsCompat): JsonObject {
  return {
    id: call.id,
    type: "function",
    // Broken argument text is never sent back: servers that parse it for their chat template refuse the request.
    function: { name: call.name, arguments: stringifyWellFormed(call.arguments) },
    // Gemini signs, and checks, only the first call of a step.
    extra_content:
      extraContent(call.thoughtSignature) ?? (isFirst && compat.requiresThoughtSignatures ? UNSIGNED : undefined),
  };
}

function extraContent(signature: string | undefined): unknown {
  return signature?.startsWith("{") ? tryParseJson(signature) : undefined;
}
