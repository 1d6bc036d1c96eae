// Pi and rx-assistant share their shapes of context and event.

const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost: { ...cost, total: 0 } };

export const withPrices = (model) => ({
  ...model,
  name: model.id,
  reasoning: false,
  input: ["text"],
  cost,
  contextWindow: 1e7,
  maxTokens: 1e5,
});

export const toMessages = (messages, { api, provider, id }) =>
  messages.map(({ role, text }) =>
    role === "user"
      ? { role, content: text, timestamp: 0 }
      : { role, content: [{ type: "text", text }], api, provider, model: id, usage, stopReason: "stop", timestamp: 0 },
  );

export const toAgentTools = (tools, execute) =>
  tools.map((tool) => ({
    ...tool,
    label: tool.name,
    execute: async () => ({ content: [{ type: "text", text: execute() }], details: {} }),
  }));

export function readEvent(event, answer, { onText, onPreview }) {
  if (event.type === "text_delta") {
    answer.streamed += event.delta.length;
    onText?.();
  } else if (event.type === "text_end") answer.text += event.content;
  else if (event.type === "toolcall_delta") onPreview?.(event.partial.content[event.contentIndex].arguments);
  else if (event.type === "toolcall_end") answer.arguments = event.toolCall.arguments;
  else if (event.type === "error") answer.errorMessage = event.error.errorMessage;
}

/** These libraries join the text themselves, so their deltas are only counted against it. */
export function checked(answer) {
  const { text, streamed, errorMessage } = answer;
  const mismatch = streamed === text.length ? undefined : `The deltas have ${streamed} characters, not ${text.length}.`;
  return { ...answer, text: errorMessage ?? mismatch ?? text };
}
