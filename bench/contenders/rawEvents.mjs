// The least that a program must do with a vendor's events: concatenate the text, and parse the arguments at the end.

const TEXT_OF = {
  "anthropic-messages": (event) => event.delta?.text,
  "openai-completions": (event) => event.choices?.[0]?.delta?.content,
  "openai-responses": (event) => (event.type === "response.output_text.delta" ? event.delta : undefined),
  "google-generative-ai": (event) =>
    event.candidates?.[0].content?.parts?.reduce(
      (text, part) => (part.text && !part.thought ? text + part.text : text),
      "",
    ),
  "bedrock-converse-stream": (event) => event.contentBlockDelta?.delta.text,
};

export function collector(api, { tools, onText }) {
  const textOf = TEXT_OF[api];
  let [text, json] = ["", ""];
  return {
    read(event) {
      const delta = textOf(event);
      if (delta) {
        text += delta;
        onText?.();
      } else json += event.delta?.partial_json ?? "";
    },
    answer: () => ({ text, arguments: tools.length > 0 && json && JSON.parse(json) }),
  };
}

export const anthropicBody = (model, { messages, tools }) => ({
  model,
  stream: true,
  max_tokens: 4096,
  messages: plainMessages(messages),
  tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
});

export const plainMessages = (messages) => messages.map(({ role, text }) => ({ role, content: text }));
