import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { AssistantContent, TokenCounts } from "../../lib/messages.js";
import type { ReplyStep } from "./replySteps.js";

/** Sets what would otherwise differ between runs, so that scripted messages can be compared whole. */
export function fixIdentity(builder: MessageBuilder, responseId?: string): void {
  const details = { responseId, timestamp: 0 };
  builder.update(details);
}

/** Does one step of a reply on a builder. */
export function applyStep(builder: MessageBuilder, step: ReplyStep, usage: TokenCounts): void {
  switch (step.type) {
    case "start":
      builder.setUsage({ ...usage, output: 0, reasoning: undefined });
      return builder.start();
    case "open":
      return openBlock(builder, step.block.content);
    case "delta":
      return builder.append(step.block.index, step.delta);
    case "close":
      return closeBlock(builder, step.block.index, step.block.content);
    case "done":
      builder.setUsage(usage);
      return builder.done(step.reason);
    case "fail":
      return builder.fail(step.error);
  }
}

function openBlock(builder: MessageBuilder, block: AssistantContent): void {
  if (block.type === "text") builder.startText();
  else if (block.type === "thinking") builder.startThinking({ redacted: block.redacted });
  else builder.startToolCall({ id: block.id, name: block.name, thoughtSignature: block.thoughtSignature });
}

// Providers sign a block at its end, so one that is cut short has no signature.
function closeBlock(builder: MessageBuilder, index: number, block: AssistantContent): void {
  if (block.type === "thinking") builder.updateBlock(index, { thinkingSignature: block.thinkingSignature });
  if (block.type === "text") {
    builder.updateBlock(index, { textSignature: block.textSignature });
    for (const citation of block.citations ?? []) builder.addCitation(index, citation);
  }
  builder.endBlock(index);
}
