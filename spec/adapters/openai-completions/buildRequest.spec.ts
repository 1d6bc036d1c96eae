import { completions, image, resultOf, tool, user } from "../openai/exchange.js";
import { delta, finish, fragment } from "./chunks.js";

const { bodyOf, exchange, read } = completions;
const call = fragment({ index: 0, id: "call_1", name: "f", text: '{"a":1}' });

/** What is sent back of a reply that `model` gave, on a request to `target`. */
async function sentBack(chunks, model, target = model) {
  const reply = await read([...chunks, finish()], { model });
  return (await bodyOf({ model: target, messages: [user("Hi"), reply, user("Go on")] })).messages.slice(1, -1);
}

describe("a Chat Completions request", () => {
  it("has only widely accepted fields for an unknown provider", async () => {
    const options = { systemPrompt: "Be brief", maxTokens: 9, temperature: 0, sessionId: "s", cacheRetention: "long" };
    const { url, headers, body } = await exchange([], { ...options, toolChoice: "none", model: { reasoning: true } });
    expect(url).toBe("http://127.0.0.1:1/v1/chat/completions");
    expect(headers.authorization).toBe("Bearer made-up-key");
    expect(body).toEqual({
      model: "m",
      messages: [{ role: "system", content: "Be brief" }, user("Hi")],
      stream: true,
      stream_options: { include_usage: true },
      max_tokens: 9,
      temperature: 0,
    });
  });

  it("speaks OpenAI's dialect, which model.compat overrides", async () => {
    const model = { provider: "openai", reasoning: true };
    const setup = { systemPrompt: "Be brief", maxTokens: 9, sessionId: "s".repeat(99), cacheRetention: "long" };
    expect(await bodyOf({ ...setup, model })).toMatchObject({
      messages: [{ role: "developer" }, {}],
      max_completion_tokens: 9,
      store: false,
      prompt_cache_key: "s".repeat(64),
      prompt_cache_retention: "24h",
    });
    const compat = { maxTokensField: "max_tokens", supportsStore: undefined };
    const body = await bodyOf({ ...setup, model: { ...model, compat }, cacheRetention: "none" });
    expect(body).toMatchObject({ max_tokens: 9, store: false });
    expect(body).not.toHaveProperty("prompt_cache_key");
  });

  it("sends Azure a key in api-key, and a token as a bearer", async () => {
    const model = { provider: "azure", baseUrl: "http://127.0.0.1:1/openai/deployments/d?api-version=2024-10-21" };
    const { url, headers } = await exchange([], { model });
    expect(url).toBe("http://127.0.0.1:1/openai/deployments/d/chat/completions?api-version=2024-10-21");
    expect([headers["api-key"], headers.authorization]).toEqual(["made-up-key", undefined]);
    expect((await exchange([], { model, apiKey: "eyJh.eyJz.c2ln" })).headers.authorization).toBe(
      "Bearer eyJh.eyJz.c2ln",
    );
  });

  it.each([
    ["test", "m", "max", { reasoning_effort: "high" }],
    ["test", "m", "off", {}],
    ["openai", "gpt-4o", "off", {}],
    ["openai", "gpt-5-mini", "off", { reasoning_effort: "minimal" }],
    ["openai", "gpt-5.2", "off", { reasoning_effort: "none" }],
    ["openai", "gpt-5.2", "max", { reasoning_effort: "xhigh" }],
    ["openai", "o3", "minimal", { reasoning_effort: "low" }],
    ["openrouter", "m", "low", { reasoning: { effort: "low" } }],
    ["deepseek", "m", "high", { reasoning_effort: "high", thinking: { type: "enabled" } }],
    ["deepseek", "m", "off", { thinking: { type: "disabled" } }],
    ["groq", "qwen/qwen3-32b", "low", { reasoning_effort: "default" }],
    ["xai", "grok-4", "high", {}],
    ["xai", "grok-3-mini", "medium", { reasoning_effort: "high" }],
    ["together", "m", "low", { reasoning: { enabled: true } }],
    ["zai", "m", "off", { thinking: { type: "disabled" } }],
    ["alibaba", "m", "low", { enable_thinking: true }],
    ["ollama", "m", "off", { reasoning_effort: "none" }],
    ["llama-cpp", "m", "off", { chat_template_kwargs: { enable_thinking: false } }],
  ])("asks %s's %s for reasoning %s", async (provider, id, reasoning, fields) => {
    const model = { provider, id };
    const plain = await bodyOf({ model });
    expect(await bodyOf({ model, reasoning })).toEqual({ ...plain, ...fields });
    expect(await bodyOf({ model: { ...model, reasoning: false }, reasoning })).toEqual(plain);
  });

  it("forces a tool by name, or by offering it alone", async () => {
    const setup = { tools: [tool("f"), { ...tool("g"), parameters: {} }], toolChoice: { type: "tool", name: "g" } };
    expect((await bodyOf(setup)).tool_choice).toEqual({ type: "function", function: { name: "g" } });
    expect(await bodyOf({ ...setup, model: { provider: "llama.cpp" } })).toMatchObject({
      tools: [{ type: "function", function: tool("g") }],
      tool_choice: "required",
    });
  });

  it("sends a response format as a schema, or in the prompt where there is only JSON mode", async () => {
    const schema = { type: "object", properties: {}, additionalProperties: false };
    expect((await bodyOf({ responseFormat: { schema, name: "my answer" } })).response_format).toEqual({
      type: "json_schema",
      json_schema: { name: "my_answer", schema, strict: true },
    });
    expect((await bodyOf({ responseFormat: { type: "object" } })).response_format.json_schema.strict).toBe(false);
    const body = await bodyOf({ responseFormat: schema, model: { provider: "deepseek" } });
    expect(body.response_format).toEqual({ type: "json_object" });
    expect(body.messages[0].content).toContain(JSON.stringify(schema));
  });

  it("marks the cache for Claude on OpenRouter", async () => {
    const setup = { model: { provider: "openrouter", id: "anthropic/claude" }, systemPrompt: "S", sessionId: "é\n" };
    const { body, headers } = await exchange([], {
      ...setup,
      messages: [user("A"), user("B")],
      cacheRetention: "long",
    });
    const marked = (text) => [{ type: "text", text, cache_control: { type: "ephemeral", ttl: "1h" } }];
    expect(body.messages.map(({ content }) => content)).toEqual([marked("S"), "A", marked("B")]);
    expect(headers["x-session-id"]).toBe("%C3%A9%0A");
    expect(JSON.stringify(await bodyOf({ ...setup, cacheRetention: "none" }))).not.toContain("cache_control");
  });

  it("puts images from tools in a user message after all the results", async () => {
    const reply = await read([call, fragment({ index: 1, id: "call_2", name: "g" }), finish()]);
    const results = [resultOf(reply.content[0], [image]), resultOf(reply.content[1], [])];
    const { messages } = await bodyOf({ messages: [user([image]), reply, ...results] });
    const part = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
    expect(messages).toMatchObject([
      user([part]),
      { content: null, tool_calls: [{ id: "call_1", function: { name: "f", arguments: '{"a":1}' } }, {}] },
      { role: "tool", tool_call_id: "call_1", content: expect.stringContaining("image") },
      { role: "tool", tool_call_id: "call_2", content: "(no output)" },
      user([{ text: expect.stringContaining("call_1") }, part]),
    ]);
  });

  it("gives Mistral its own ids, named results and an assistant message after them", async () => {
    const [asked, answered, bridge] = await sentBack([call], {}, { provider: "mistral" });
    expect(asked.tool_calls[0].id).toMatch(/^[A-Za-z0-9]{9}$/);
    expect(answered).toMatchObject({ tool_call_id: asked.tool_calls[0].id, name: "f" });
    expect(bridge.role).toBe("assistant");
  });
});

describe("sending reasoning back", () => {
  const text = delta({ content: "Hello" });
  const plain = { role: "assistant", content: "Hello" };
  const detail = (fields) => delta({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });

  it.each([{ reasoning_content: "Hm" }, { reasoning: "Hm" }, { reasoning_text: "Hm", reasoning_opaque: "secret" }])(
    "returns %j as it came, to the same model only",
    async (fields) => {
      expect(await sentBack([delta(fields), text], {})).toEqual([{ ...plain, ...fields }]);
      expect(await sentBack([delta(fields), text], {}, { id: "other" })).toEqual([plain]);
    },
  );

  it("joins the pieces of reasoning_details, with those that follow the text", async () => {
    const encrypted = { type: "reasoning.encrypted", data: "secret" };
    const pieces = [detail({ text: "H", signature: "" }), detail({ text: "m" }), detail({ signature: "sig" })];
    const [{ reasoning_details }] = await sentBack([...pieces, text, detail(encrypted)], {});
    expect(reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "Hm", signature: "sig" },
      { index: 0, ...encrypted },
    ]);
  });

  it("leaves out Claude's unsigned reasoning, and a reply of reasoning alone", async () => {
    expect(await sentBack([detail({ text: "Hm", format: "anthropic-claude-v1" }), text], {})).toEqual([plain]);
    expect(await sentBack([delta({ reasoning: "Hm" })], {})).toEqual([]);
  });

  it("returns Mistral's reasoning among the content", async () => {
    const thought = { type: "thinking", thinking: [{ type: "text", text: "Hm" }] };
    const [{ content }] = await sentBack([delta({ content: [thought] }), text], { provider: "mistral" });
    expect(content).toEqual([thought, { type: "text", text: "Hello" }]);
  });

  it("returns reasoning as text when compat asks", async () => {
    const sent = await sentBack([delta({ reasoning: "Hm" }), text], { compat: { requiresThinkingAsText: true } });
    expect(sent).toEqual([{ role: "assistant", content: "Hm\n\nHello" }]);
  });

  it("gives DeepSeek empty reasoning for another model's step", async () => {
    const [asked] = await sentBack([delta({ reasoning: "Hm" }), call], {}, { provider: "deepseek" });
    expect(asked).toMatchObject({ content: "", reasoning_content: "" });
  });

  it("returns Gemini's signature on its call, and a placeholder on another model's", async () => {
    const extra_content = { google: { thought_signature: "sig" } };
    const chunks = [call, fragment({ index: 0, extra_content })];
    const sent = async (target) =>
      (await sentBack(chunks, { provider: "google" }, target))[0].tool_calls[0].extra_content;
    expect(await sent({ provider: "google" })).toEqual(extra_content);
    expect(await sent({ provider: "openai" })).toBeUndefined();
    expect((await sent({ provider: "google", id: "other" })).google.thought_signature).toMatch(/^skip_/);
  });
});
