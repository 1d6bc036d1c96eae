import { buildRequest } from "../../../adapters/anthropic/buildRequest.js";
import { refusalOf } from "../../../adapters/loopback/strict/refusalOf.js";
import { call, image, response, result, text, thought, user } from "../../support/history.js";

const claude = (id, fields) => ({ id, api: "anthropic-messages", provider: "anthropic", baseUrl: "", ...fields });
const sonnet = claude("claude-sonnet-4-5");
const said = (content, fields) => response(sonnet, content, fields);
const tools = [{ name: "look", description: "Looks", parameters: { type: "object" } }];

/** The request as it is sent, once the strict rules have passed it. */
function requestFor(fields = {}, options = {}) {
  const given = { model: sonnet, systemPrompt: "", messages: [user("Hi")], tools: [], ...fields };
  const request = JSON.parse(
    JSON.stringify(buildRequest({ ...given, options: { cacheRetention: "none", ...options } })),
  );
  expect(refusalOf("anthropic-messages", request.body)).toBeUndefined();
  return request;
}
const bodyOf = (fields, options) => requestFor(fields, options).body;

describe("a Messages request", () => {
  it("holds only what was asked for", () => {
    expect(bodyOf()).toEqual({
      model: "claude-sonnet-4-5",
      max_tokens: 64_000,
      stream: true,
      messages: [{ role: "user", content: [text("Hi")] }],
    });
  });

  it("keeps Anthropic's own headers and fields from other servers", () => {
    const { headers, body } = requestFor({ model: { ...sonnet, provider: "llama.cpp" }, tools });
    expect(headers).toEqual({ "anthropic-version": "2023-06-01" });
    expect(body.tools).toEqual([{ name: "look", description: "Looks", input_schema: { type: "object" } }]);
    expect(requestFor().headers["anthropic-dangerous-direct-browser-access"]).toBe("true");
    expect(bodyOf({ tools }).tools[0].eager_input_streaming).toBe(true);
  });

  it("sends thinking, calls, and one turn of results before the user's words", () => {
    const content = [thought("hm", "sig"), thought("", "data", { redacted: true }), call("a"), call("b"), call("c")];
    const results = [result("a", ""), result("b", "", { isError: true }), result("c", "", { content: [image] })];
    const source = { type: "base64", media_type: "image/png", data: "aGk=" };
    const [, asked, answered] = bodyOf({ messages: [user("Hi"), said(content), user("And?"), ...results] }).messages;
    expect(asked.content.slice(0, 3)).toEqual([
      { type: "thinking", thinking: "hm", signature: "sig" },
      { type: "redacted_thinking", data: "data" },
      { type: "tool_use", id: "a", name: "look", input: {} },
    ]);
    expect(answered.content).toEqual([
      { type: "tool_result", tool_use_id: "a" },
      { type: "tool_result", tool_use_id: "b", content: [text("The tool failed.")], is_error: true },
      { type: "tool_result", tool_use_id: "c", content: [{ type: "image", source }] },
      text("And?"),
    ]);
  });

  it("says in words that a result with an image is an error", () => {
    const messages = [user("Hi"), said([call("a")]), result("a", "", { content: [image], isError: true })];
    expect(bodyOf({ messages }).messages[2].content[0].content).toMatchObject([text("The tool failed."), {}]);
  });

  it("sends unsigned thinking only to a server that takes it", () => {
    const messages = [user("Hi"), said([thought("hm"), text("So ")])];
    const lenient = { ...sonnet, compat: { allowEmptySignature: true } };
    expect(bodyOf({ messages }).messages[1].content).toEqual([text("So")]);
    const { body } = buildRequest({ model: lenient, systemPrompt: "", messages, tools: [], options: {} });
    expect(body.messages[1].content[0]).toEqual({ type: "thinking", thinking: "hm", signature: "" });
  });

  it.each([
    ["auto", { type: "auto" }],
    ["none", { type: "none" }],
    ["required", { type: "any" }],
    [
      { type: "tool", name: "look" },
      { type: "tool", name: "look" },
    ],
  ])("maps the tool choice %j, if there are tools", (toolChoice, sent) => {
    expect(bodyOf({ tools }, { toolChoice }).tool_choice).toEqual(sent);
    expect(bodyOf({}, { toolChoice }).tool_choice).toBeUndefined();
  });

  it.each([
    [undefined, {}, { type: "ephemeral" }],
    ["long", {}, { type: "ephemeral", ttl: "1h" }],
    ["long", { supportsLongCacheRetention: false }, { type: "ephemeral" }],
  ])("marks the prompt and the last two user turns for %s caching with %j", (cacheRetention, compat, mark) => {
    const messages = [user("1"), said([text("2")]), user("3"), said([call("a")]), result("a")];
    const body = bodyOf(
      { model: { ...sonnet, compat }, systemPrompt: "Be brief", tools, messages },
      { cacheRetention },
    );
    const blocks = [...body.tools, ...body.system, ...body.messages.map(({ content }) => content.at(-1))];
    const _ = undefined;
    expect(blocks.map((block) => block.cache_control)).toEqual([_, mark, _, _, mark, _, mark]);
    expect(bodyOf({ tools }, { cacheRetention }).tools[0].cache_control).toBeDefined();
  });
});

describe("thinking", () => {
  const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
  const adaptive = { type: "adaptive", display: "summarized" };

  it.each([
    ["claude-3-haiku-20240307", 4096],
    ["claude-3-5-sonnet-latest", 8192],
    ["claude-opus-4-20250514", 32_000],
    ["claude-opus-4-1", 32_000],
    ["anthropic/claude-opus-4.5", 64_000],
    ["claude-sonnet-4-6", 128_000],
    ["qwen3", 8192],
  ])("gives %s a limit of %d", (id, limit) => {
    expect(bodyOf({ model: claude(id) }).max_tokens).toBe(limit);
  });

  it.each([
    ["claude-sonnet-4-5", { reasoning: "high" }, 64_000, budget(16_384)],
    ["claude-sonnet-4-5", { reasoning: "high", maxTokens: 5000 }, 5000, budget(4000)],
    ["claude-sonnet-4-5", { reasoning: "high", maxTokens: 100 }, 1124, budget(1024)],
    ["qwen3", { reasoning: "medium" }, 16_384, budget(8192)],
    ["claude-sonnet-4-5", { reasoning: "off" }, 64_000, { type: "disabled" }],
    ["claude-haiku-5-5", { reasoning: "off" }, 128_000, { type: "disabled" }],
    ["claude-sonnet-4-5", { reasoning: "high", toolChoice: "required" }, 64_000, undefined],
    ["claude-sonnet-4-6", { reasoning: "high", toolChoice: "required" }, 128_000, adaptive],
  ])("asks %s with %j for %d tokens and %j", (id, options, limit, thinking) => {
    const body = bodyOf({ model: claude(id), tools }, { temperature: 0.2, ...options });
    expect([body.max_tokens, body.thinking]).toEqual([limit, thinking]);
  });

  it.each([
    ["claude-opus-4-6", "minimal", "low"],
    ["claude-opus-4-6", "xhigh", "high"],
    ["claude-opus-4-7", "xhigh", "xhigh"],
    ["claude-sonnet-5", "max", "max"],
    ["claude-fable-5", "off", "low"],
    ["claude-opus-7-1", "off", "low"],
  ])("asks %s at %s for the effort %s", (id, reasoning, effort) => {
    expect(bodyOf({ model: claude(id) }, { reasoning })).toMatchObject({
      thinking: adaptive,
      output_config: { effort },
    });
  });

  it("sends a temperature only to a model that takes one", () => {
    expect(bodyOf({}, { temperature: 0 }).temperature).toBe(0);
    expect(bodyOf({ model: claude("claude-opus-4-7") }, { temperature: 0 }).temperature).toBeUndefined();
  });

  it("waits for the next turn when the tool loop began without thinking", () => {
    const thinkingAfter = (...messages) =>
      bodyOf({ messages: [user("Hi"), ...messages] }, { reasoning: "low" }).thinking;
    const step = [said([call("b")]), result("b")];
    expect(thinkingAfter(...step)).toBeUndefined();
    expect(thinkingAfter(...step, user("Hurry"))).toBeUndefined();
    expect(thinkingAfter(...step, said([text("Done")]), user("Next"))).toEqual(budget(2048));
    expect(thinkingAfter(said([thought("hm", "sig"), call("a")]), result("a"), ...step)).toEqual(budget(2048));
  });

  it("lets a model that binds thinking to its conversation drop what has gone stale", () => {
    const model = claude("claude-fable-5-1");
    const messages = [user("Hi"), response(model, [thought("hm", "sig"), text("So")]), user("And?")];
    expect(requestFor({ model, messages })).toMatchObject({
      headers: { "anthropic-beta": "thinking-binding-controls-2026-08-01" },
      body: { thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } } },
    });
    expect(requestFor({ model }).headers["anthropic-beta"]).toBeUndefined();
  });
});

describe("tools that Anthropic runs", () => {
  const use = { type: "server_tool_use", id: "srv_1", name: "web_search", input: {} };
  const found = { type: "web_search_tool_result", tool_use_id: "srv_1", content: [] };
  const saidWith = (...blocks) => said([text("So")], { providerBlocks: blocks.map((data) => ({ position: 1, data })) });
  const sentAfter = (...messages) => bodyOf({ messages: [user("Hi"), ...messages] }).messages[1].content;

  it("sends a call with its result, from one response or two", () => {
    expect(sentAfter(saidWith(use, found), user("And?"))).toEqual([text("So"), use, found]);
    expect(sentAfter(saidWith(use), saidWith(found), user("And?"))).toEqual([text("So"), use, text("So"), found]);
  });

  it("sends a call without its result only to resume the turn", () => {
    expect(sentAfter(saidWith(use))).toEqual([text("So"), use]);
    expect(sentAfter(saidWith(use), user("Never mind"))).toEqual([text("So")]);
    expect(sentAfter(saidWith(found), user("And?"))).toEqual([text("So")]);
  });

  it("sends back citations of searches, but none of documents that the request lacks", () => {
    const search = { type: "web_search_result_location", encrypted_index: "e" };
    const citations = [{ raw: search }, { raw: { type: "char_location", document_index: 0 } }];
    expect(sentAfter(said([text("So", { citations })]), user("And?"))).toEqual([text("So", { citations: [search] })]);
  });
});

describe("schemas", () => {
  const formatOf = (schema) => bodyOf({ responseFormat: { schema } }).output_config.format;

  it("closes an answer's objects and describes what cannot be enforced", () => {
    const properties = {
      minimum: { type: "integer", minimum: 1, description: "Count" },
      tags: { type: "array", minItems: 1, items: { oneOf: [{ $ref: "#/$defs/tag" }, { type: "null" }] } },
    };
    const $defs = { tag: { type: "object", properties: { at: { type: "string", format: "date" } } } };
    expect(formatOf({ $schema: "x", type: "object", properties, $defs })).toEqual({
      type: "json_schema",
      schema: {
        type: "object",
        additionalProperties: false,
        properties: {
          minimum: { type: "integer", description: 'Count\n\nMust also satisfy: {"minimum":1}' },
          tags: { type: "array", minItems: 1, items: { anyOf: properties.tags.items.oneOf } },
        },
        $defs: { tag: { ...$defs.tag, additionalProperties: false } },
      },
    });
  });

  it("does not close a map, which would allow only {}", () => {
    const map = { type: "object", additionalProperties: { type: "number" } };
    expect(formatOf(map).schema).toEqual(map);
  });

  it("offers a union of parameters as one object", () => {
    const oneOf = [{ properties: { op: { const: "get" } } }, { properties: { op: { const: "put" }, value: {} } }];
    const [{ input_schema }] = bodyOf({ tools: [{ ...tools[0], parameters: { oneOf } }] }).tools;
    expect(input_schema.properties).toEqual({ op: { anyOf: [{ const: "get" }, { const: "put" }] }, value: {} });
    expect(input_schema.description).toContain(JSON.stringify(oneOf));
  });
});
