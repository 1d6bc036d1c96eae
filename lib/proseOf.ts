import type { AssistantContent } from "./messages.js";

/** The text of a text or thinking block; for anything else, "". */
export function proseOf(block: AssistantContent | undefined): string {
  return block?.type === "text" ? block.text : block?.type === "thinking" ? block.thinking : "";
}
