import type { AgentMessage } from "../../lib/agentEvents.js";
import type { AgentContext } from "../../lib/tools.js";

/** The history of one run. Adding to it and taking its context both cost the same however long it is. */
export class Transcript {
  /** The messages that this run has added. */
  readonly added: AgentMessage[] = [];

  private base: AgentContext;
  /** How many of the added messages `base` already accounts for. */
  private absorbed = 0;
  private snapshot: AgentContext | undefined;

  constructor(context: AgentContext) {
    this.base = context;
  }

  /** The context as it is now. Its messages are copied when they are first read. */
  get context(): AgentContext {
    const { base, added, absorbed } = this;
    const { length } = added;
    return (this.snapshot ??= withMessages(base, () => base.messages.concat(added.slice(absorbed, length))));
  }

  /** Appends a message. */
  add(message: AgentMessage): void {
    this.added.push(message);
    this.snapshot = undefined;
  }

  /** Goes on from another context, such as a compacted one. */
  replace(context: AgentContext): void {
    this.base = { ...context, messages: [...context.messages] };
    this.absorbed = this.added.length;
    this.snapshot = undefined;
  }
}

/** A copy of `context` whose messages are worked out when they are first read. */
export function withMessages<T>(
  { systemPrompt, tools }: AgentContext,
  getMessages: () => readonly T[],
): Omit<AgentContext, "messages"> & { readonly messages: readonly T[] } {
  let messages: readonly T[] | undefined;
  return {
    ...(systemPrompt !== undefined && { systemPrompt }),
    ...(tools && { tools }),
    get messages() {
      return (messages ??= getMessages());
    },
    // Code written for Pi assigns to it.
    set messages(replacement) {
      messages = replacement;
    },
  };
}
