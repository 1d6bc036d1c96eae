import { refusalOf } from "../../../adapters/loopback/strict/refusalOf.js";

/** `body` with each dotted path set to its value, or removed for `undefined`. */
function changed(body, changes) {
  const copy = JSON.parse(JSON.stringify(body));
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    const last = keys.pop();
    const parent = keys.reduce((object, key) => object[key], copy);
    if (value === undefined && Array.isArray(parent)) parent.splice(last, 1);
    else parent[last] = value;
  }
  return JSON.parse(JSON.stringify(copy));
}

function describeRules(api, valid, cases) {
  describe(`what ${api} refuses`, () => {
    it("is not a valid tool round trip", () => expect(refusalOf(api, valid)).toBeUndefined());

    it("is a body that is no object, or has a lone surrogate", () => {
      expect(refusalOf(api, [])).toMatch(/JSON object/);
      expect(refusalOf(api, { ...valid, model: "\ud83c" })).toMatch(/surrogate/);
    });

    it.each(cases)("%s after %j", (reason, changes) => {
      expect(refusalOf(api, changed(valid, changes))).toContain(reason);
    });
  });
}

const _ = undefined;
const text = { type: "text", text: "Hi" };
const thought = { type: "thinking", thinking: "hm", signature: "sig" };
const use = { type: "tool_use", id: "a", name: "look", input: {} };
const image = (media_type) => ({ type: "image", source: { type: "base64", media_type } });

describeRules(
  "anthropic-messages",
  {
    model: "m",
    max_tokens: 2000,
    thinking: { type: "enabled", budget_tokens: 1024 },
    tools: [{ name: "look", input_schema: { type: "object" } }],
    messages: [
      { role: "user", content: "Hi" },
      { role: "assistant", content: [thought, use] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "a" }, text] },
    ],
  },
  [
    ["unknown field", { store: false }],
    ["model is required", { model: _ }],
    ["max_tokens must be a positive", { max_tokens: _ }],
    ["array of objects", { messages: "Hi" }],
    ["at least one message", { messages: [] }],
    ["only be given with tools", { tools: _, tool_choice: { type: "auto" } }],
    ["at most 4", { system: Array(5).fill({ ...text, cache_control: {} }) }],
    ["tool name", { "tools.0.name": "a.b" }],
    ["input_schema.type", { "tools.0.input_schema": {} }],
    ["at its top", { "tools.0.input_schema.oneOf": [] }],
    ["unexpected role", { "messages.0.role": "tool" }],
    ["non-empty content", { "messages.0.content": [] }],
    ["non-whitespace", { "messages.0.content": " " }],
    ["needs a type", { "messages.0.content": [{}] }],
    ["media_type", { "messages.0.content": [image("image/bmp")] }],
    ["its signature", { "messages.1.content.0.signature": "" }],
    ["its data", { "messages.1.content.0": { type: "redacted_thinking" } }],
    ["cannot be thinking", { "messages.1.content": [thought] }],
    ["object as input", { "messages.1.content.1.input": "{}" }],
    ["does not match", { "messages.1.content.1.id": "a|b" }],
    ["unique", { "messages.1.content.2": use }],
    ["no result", { "messages.2": _ }],
    ["no result", { "messages.2.content": [text, { type: "tool_result", tool_use_id: "a" }] }],
    ["no open call", { "messages.2.content.0.tool_use_id": "b" }],
    ["cannot be empty if is_error", { "messages.2.content.0.is_error": true }],
    ["must be text", { "messages.2.content.0.is_error": true, "messages.2.content.0.content": [image("image/png")] }],
    ["end with white space", { "messages.3": { role: "assistant", content: "So " } }],
    ["temperature", { temperature: 0 }],
    ["at least 1024", { "thinking.budget_tokens": 1000 }],
    ["greater than", { max_tokens: 1024 }],
    ["forces a tool", { tool_choice: { type: "any" } }],
    ["start with thinking", { "messages.1.content.0": _ }],
  ],
);

const mistral = { model: "mistral-large", "messages.1.tool_calls.0.id": "123456789" };

describeRules(
  "openai-completions",
  {
    model: "m",
    tools: [{ type: "function", function: { name: "look" } }],
    messages: [
      { role: "user", content: "Hi" },
      { role: "assistant", content: null, tool_calls: [{ id: "a", function: { name: "look", arguments: "{}" } }] },
      { role: "tool", tool_call_id: "a", content: "" },
      { role: "user", content: [text] },
    ],
  },
  [
    ["model is required", { model: "" }],
    ["messages cannot be empty", { messages: [] }],
    ["tools cannot be an empty", { tools: [] }],
    ["only be given with tools", { tools: _, tool_choice: "auto" }],
    ["a tool's name", { "tools.0.function.name": "a b" }],
    ["unexpected role", { "messages.0.role": "model" }],
    ["tool_calls cannot be an empty", { "messages.1.tool_calls": [] }],
    ["needs content", { "messages.1.tool_calls": _ }],
    ["does not match", { "messages.1.tool_calls.0.id": "x".repeat(41) }],
    ["function name", { "messages.1.tool_calls.0.function.name": "a.b" }],
    ["JSON object in a string", { "messages.1.tool_calls.0.function.arguments": '{"a":' }],
    ["surrogate", { "messages.1.tool_calls.0.function.arguments": '{"a":"\\ud83c"}' }],
    ["no result", { "messages.2": _ }],
    ["no open call", { "messages.1": _ }],
    ["only user messages", { "messages.2.content": [{ type: "image_url" }] }],
    ["{9}", { model: "mistral-large" }],
    ["user after role tool", { ...mistral, "messages.2.tool_call_id": "123456789" }],
  ],
);

describeRules(
  "openai-responses",
  {
    model: "m",
    store: false,
    tools: [{ type: "function", name: "look" }],
    input: [
      { role: "user", content: [{ type: "input_text", text: "Hi" }] },
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e" },
      { type: "function_call", id: "fc_1", call_id: "a", name: "look", arguments: "{}" },
      { type: "function_call_output", call_id: "a", output: "" },
    ],
  },
  [
    ["at least 16", { max_output_tokens: 1 }],
    ["input cannot be empty", { input: [] }],
    ["a tool's name", { "tools.0.name": "a b" }],
    ["unexpected role", { "input.0.role": "tool" }],
    ["cannot have input_text", { "input.0.role": "assistant" }],
    ["begin with msg", { "input.0.id": "x" }],
    ["item id", { "input.1.id": "x".repeat(65) }],
    ["duplicate item", { "input.2.id": "rs_1" }],
    ["needs a summary", { "input.1.summary": _ }],
    ["not found", { "input.1.encrypted_content": _ }],
    ["following item", { "input.2": { role: "user", content: "Hi" } }],
    ["begin with fc", { "input.2.id": "toolu_1" }],
    ["does not match", { "input.2.call_id": "a|b" }],
    ["no result", { "input.3": _ }],
    ["no open call", { "input.3.call_id": "b" }],
  ],
);

describeRules(
  "google-generative-ai",
  {
    tools: [{ functionDeclarations: [{ name: "look", parametersJsonSchema: { additionalProperties: false } }] }],
    contents: [
      { role: "user", parts: [{ text: "Hi" }] },
      { role: "model", parts: [{ functionCall: { name: "look" }, thoughtSignature: "c2ln" }] },
      { role: "user", parts: [{ functionResponse: { name: "look", response: {} } }] },
    ],
  },
  [
    ["unknown field: stream", { stream: true }],
    ["function name", { "tools.0.functionDeclarations.0.name": "1a" }],
    ["unknown field: const", { "tools.0.functionDeclarations.0.parameters": { properties: { a: { const: 1 } } } }],
    ["unknown field: $ref", { generationConfig: { responseSchema: { items: { $ref: "#" } } } }],
    ["only one of", { generationConfig: { thinkingConfig: { thinkingBudget: 0, thinkingLevel: "LOW" } } }],
    ["contents is not", { contents: [] }],
    ["unexpected role", { "contents.1.role": "assistant" }],
    ["parts must not", { "contents.0.parts": [] }],
    ["exactly one kind", { "contents.0.parts.0": {} }],
    ["text part", { "contents.0.parts.0.text": "" }],
    ["base64", { "contents.1.parts.0.thoughtSignature": '{"id":1}' }],
    ["object as args", { "contents.1.parts.0.functionCall.args": "{}" }],
    ["response must be an object", { "contents.2.parts.0.functionResponse.response": "ok" }],
    ["after a user turn", { "contents.0": _ }],
    ["one function response for each", { "contents.1.parts.1": { functionCall: { name: "look" } } }],
    ["one function response for each", { "contents.1": _ }],
    ["no response", { "contents.2": _ }],
  ],
);

describeRules(
  "bedrock-converse-stream",
  {
    toolConfig: { tools: [{ toolSpec: { name: "look", inputSchema: { json: { type: "object" } } } }] },
    messages: [
      { role: "user", content: [{ text: "Hi" }] },
      { role: "assistant", content: [{ toolUse: { toolUseId: "a", name: "look", input: {} } }] },
      { role: "user", content: [{ toolResult: { toolUseId: "a", content: [] } }] },
    ],
  },
  [
    ["start with a user", { "messages.0": _ }],
    ["alternate", { "messages.1": _ }],
    ["is empty", { "messages.0.content": [] }],
    ["blank", { system: [{ text: " " }] }],
    ["exactly one member", { "messages.0.content.0.type": "text" }],
    ["image format", { "messages.0.content.0": { image: { format: "jpg" } } }],
    ["toolConfig must be defined", { toolConfig: _ }],
    ["tools cannot be empty", { "toolConfig.tools": [] }],
    ["tool name", { "toolConfig.tools.0.toolSpec.name": "a.b" }],
    ["description", { "toolConfig.tools.0.toolSpec.description": "" }],
    ["inputSchema", { "toolConfig.tools.0.toolSpec.inputSchema": {} }],
    ["toolUse.name", { "messages.1.content.0.toolUse.name": "a.b" }],
    ["toolUse.input", { "messages.1.content.0.toolUse.input": null }],
    ["does not match", { "messages.1.content.0.toolUse.toolUseId": "a|b" }],
    ["when it is an error", { "messages.2.content.0.toolResult.status": "error" }],
    ["no result", { "messages.2.content.0": { text: "Hi" } }],
    ["no open call", { "messages.2.content.0.toolResult.toolUseId": "b" }],
  ],
);
