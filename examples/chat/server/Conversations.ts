import { randomUUID } from "node:crypto";
import { createSession, type Model, type Session, type SessionMessage } from "rx-assistant";
import { sendEmail } from "./sendEmail.js";

const MAX_CONVERSATIONS = 1000;

export interface Conversation {
  /** A secret: whoever has it in a cookie owns the conversation and its runs. */
  readonly id: string;
  readonly session: Session;
  /** The latest run, and the messages that came before it. */
  run?: { readonly runId: string; readonly messages: readonly SessionMessage[] };
}

/** Keeps the conversations that were used last, in memory. */
export class Conversations {
  private readonly byId = new Map<string, Conversation>();

  constructor(readonly model: Model) {}

  create(): Conversation {
    const session = createSession({
      model: this.model,
      systemPrompt: "You are a helpful assistant. Answer in plain text, without Markdown.",
      tools: [sendEmail],
      maxTurns: 10,
    });
    const conversation = { id: randomUUID(), session };
    this.byId.set(conversation.id, conversation);
    if (this.byId.size > MAX_CONVERSATIONS) this.delete(this.byId.keys().next().value!);
    return conversation;
  }

  find(id: string): Conversation | undefined {
    const conversation = this.byId.get(id);
    // A Map keeps its order, so this moves it to the back of the line for eviction.
    if (conversation && this.byId.delete(id)) this.byId.set(id, conversation);
    return conversation;
  }

  delete(id: string): void {
    void this.byId.get(id)?.session.close();
    this.byId.delete(id);
  }
}
