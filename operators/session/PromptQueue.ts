import type { AgentMessage } from "../../lib/agentEvents.js";
import { copyData } from "../../lib/copyData.js";
import { FailureError } from "../../lib/failure.js";
import { textOf, type AssistantMessage, type ImageContent } from "../../lib/messages.js";
import { now } from "../../lib/now.js";
import type { QueuedText } from "../../lib/sessionEvents.js";
import { isContent, isMessage } from "../../lib/sessionShapes.js";
import type { QueueMode } from "./Session.js";

// A session makes these itself, and treats them in its own way when it reads its history.
const RESERVED_ROLES = new Set(["system", "bashExecution", "compactionSummary", "branchSummary"]);

/** A message for the model, and whoever waits for its answer. */
export interface Prompt {
  readonly message: AgentMessage;
  readonly resolve: (response: AssistantMessage) => void;
}

/** The prompts that wait for their turn in a run. */
export class PromptQueue {
  text: QueuedText = { steering: [], followUp: [] };
  private readonly waiting: Record<keyof QueuedText, Prompt[]> = { steering: [], followUp: [] };

  constructor(private readonly onChange: (text: QueuedText) => void) {}

  get isEmpty(): boolean {
    return this.waiting.steering.length + this.waiting.followUp.length === 0;
  }

  add(queue: keyof QueuedText, prompt: Prompt): void {
    this.waiting[queue].push(prompt);
    const { message } = prompt;
    this.publish({ [queue]: this.text[queue].concat([isContent(message.content) ? textOf(message) : ""]) });
  }

  take(queue: keyof QueuedText, mode: QueueMode): Prompt[] {
    const taken = this.waiting[queue].splice(0, mode === "all" ? Infinity : 1);
    if (taken.length > 0) this.publish({ [queue]: this.text[queue].slice(taken.length) });
    return taken;
  }

  takeAll(): Prompt[] {
    const taken = [...this.waiting.steering.splice(0), ...this.waiting.followUp.splice(0)];
    if (taken.length > 0) this.publish({ steering: [], followUp: [] });
    return taken;
  }

  private publish(changes: Partial<QueuedText>): void {
    this.onChange((this.text = { ...this.text, ...changes }));
  }
}

/** The message for what was passed to `prompt`. Throws if it could be neither sent nor read back from a store. */
export function toPromptMessage(input: string | AgentMessage, images: readonly ImageContent[] = []): AgentMessage {
  if (typeof input === "string" && !input.trim() && images.length === 0) {
    throw new FailureError("invalid_request", "The prompt is empty.");
  }
  const given =
    typeof input === "string" ? { role: "user", content: [{ type: "text", text: input }], timestamp: now() } : input;
  const message = copyData(images.length > 0 ? withImages(given as AgentMessage, images) : given);
  if (isMessage(message) && !RESERVED_ROLES.has((message as AgentMessage).role)) return message as AgentMessage;
  throw new FailureError(
    "invalid_request",
    "A prompt must be a string, or a message with content and a role such as user.",
  );
}

function withImages(message: AgentMessage, images: readonly ImageContent[]): object {
  const { content } = message;
  return {
    ...message,
    content: [...(typeof content === "string" ? [{ type: "text", text: content }] : content), ...images],
  };
}
