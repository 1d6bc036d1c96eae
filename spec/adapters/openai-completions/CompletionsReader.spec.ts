import { callsOf, completions } from "../openai/exchange.js";
import { delta, finish, fragment, usage } from "./chunks.js";

const { exchange, read } = completions;
const hello = delta({ content: "Hello" });

describe("reading Chat Completions", () => {
  it("takes a call that comes without its list", async () => {
    const lone = delta({ tool_calls: { index: 0, function: { name: "f", arguments: '{"a":1}' } } });
    expect((await read([lone, finish(), "[DONE]"])).content).toMatchObject([{ name: "f", arguments: { a: 1 } }]);
  });

  it("ends each block as the next begins, and keeps usage that follows the finish reason", async () => {
    const call = fragment({ index: 0, id: "a", name: "f", text: "{}" });
    const { message, types } = await exchange([delta({ reasoning: "Hm" }), hello, call, finish(), usage, "[DONE]"]);
    const blocks = ["thinking", "text", "toolcall"].flatMap((kind) => [
      `${kind}_start`,
      `${kind}_delta`,
      `${kind}_end`,
    ]);
    expect(types).toEqual(["start", ...blocks, "done"]);
    expect(message).toMatchObject({ stopReason: "toolUse", responseId: "c1", responseModel: "m-1" });
    expect(message.usage).toMatchObject({ input: 7, output: 3 });
  });

  it.each([
    { reasoning_content: "Hm" },
    { reasoning_text: "Hm" },
    { reasoning_content: "Hm", reasoning: "Hm" },
    { reasoning: "Hm", reasoning_details: [{ type: "reasoning.text", text: "Hm" }] },
    { reasoning_details: [{ type: "reasoning.summary", summary: "Hm" }] },
    { content: [{ type: "thinking", thinking: [{ type: "text", text: "Hm" }] }] },
    { content: [{ type: "reasoning", summary: [{ type: "summary_text", text: "Hm" }] }] },
  ])("reads reasoning once from %j", async (fields) => {
    const { content } = await read([delta(fields), hello, finish()]);
    expect(content).toMatchObject([{ thinking: "Hm" }, { text: "Hello" }]);
  });

  it("makes three blocks at most of reasoning and text that alternate", async () => {
    const { content } = await read([...Array(50).fill(delta({ reasoning: "r", content: "t" })), finish()]);
    expect(content).toMatchObject([{ thinking: "r" }, { text: "t".repeat(50) }, { thinking: "r".repeat(49) }]);
  });

  it("cites annotations that come before or after the text, and repeated sources once", async () => {
    const raw = { type: "url_citation", url_citation: { url: "https://a.test", title: "A", content: "Quote" } };
    const annotated = await read([delta({ annotations: [raw] }), hello, delta({ annotations: [raw] }), finish()]);
    const citation = { url: "https://a.test", title: "A", citedText: "Quote", raw };
    expect(annotated.content[0].citations).toEqual([citation, citation]);
    const sourced = await read([hello, hello, finish()].map((chunk) => ({ ...chunk, citations: ["https://b.test"] })));
    expect(sourced.content[0].citations).toMatchObject([{ url: "https://b.test" }]);
  });

  it("keeps a tool that the provider ran, but not as a call", async () => {
    const search = { index: 0, type: "search", output: "Found" };
    const running = delta({ executed_tools: [{ index: 0, type: "search" }] });
    const message = await read([running, delta({ executed_tools: [search] }), hello, finish()]);
    expect(message).toMatchObject({ stopReason: "stop", providerBlocks: [{ position: 0, data: search }] });
  });

  it("skips unknown fields and chunks, and an empty error", async () => {
    const odd = [
      { moderation: {} },
      delta({ mood: 1, reasoning: {}, tool_calls: null }),
      { error: { message: "" }, choices: null },
    ];
    expect(await read([hello, ...odd, finish()])).toMatchObject({ stopReason: "stop", content: [{ text: "Hello" }] });
  });

  it("does not repeat a message that comes beside the deltas", async () => {
    const last = { choices: [{ delta: {}, message: { content: "Hello" }, finish_reason: "stop" }] };
    expect((await read([hello, last])).content).toEqual([{ type: "text", text: "Hello" }]);
  });

  it("reads the non-streaming form, where each entry is a call of its own", async () => {
    const call = { id: "same", function: { name: "f", arguments: "" } };
    const message = { reasoning_content: "Hm", content: "Hello", tool_calls: [call, call] };
    const whole = await read({ choices: [{ message, finish_reason: "tool_calls" }], usage: usage.usage });
    expect(whole.content).toMatchObject([{ thinking: "Hm" }, { text: "Hello" }, { name: "f" }, { name: "f" }]);
    expect(whole).toMatchObject({ stopReason: "toolUse", usage: { output: 3 } });
  });

  it.each([{ status: "ok" }, { choices: [] }, { choices: [{}] }])("refuses the body %j", async (body) => {
    expect((await read(body)).failure.kind).toBe("protocol");
  });

  it.each([
    ["eos", "stop"],
    ["STOP", "stop"],
    ["normal", "stop"],
    ["MAX_TOKENS", "length"],
    ["length", "length"],
    ["model_length", "length"],
  ])("takes the finish reason %s for %s", async (reason, stopReason) => {
    expect(await read([hello, finish(reason)])).toMatchObject({ stopReason, rawStopReason: reason });
  });

  it.each([
    [[finish("content_filter")], "content_filter", "content_filter"],
    [[finish("insufficient_system_resource")], "overloaded", "insufficient_system_resource"],
    [[finish("error")], "server", "error"],
    [[finish("mystery")], "unknown", "mystery"],
    [[delta({ refusal: "I can" }), delta({ refusal: "not." }), finish()], "content_filter", "I cannot."],
    [[finish(), { error: { code: 502, message: "Gone" } }], "server", "Gone"],
    [[{ choices: [{ error: { code: 429, message: "Slow" } }] }], "rate_limit", "Slow"],
    [[{ object: "error", code: 400, message: "Bad" }], "invalid_request", "Bad"],
    [[{ x_groq: { error: "overloaded" } }], "overloaded", "overloaded"],
    [[], "network", "ended early"],
    [["[DONE]"], "network", "supportsFinishReason"],
    [
      [{ ...usage, ...delta({ content: "" }) }, { ...usage, ...delta({ reasoning: "Hm" }) }, "[DONE]"],
      "network",
      "ended early",
    ],
    [[finish("content_filter"), finish()], "content_filter", "content_filter"],
    [[usage], "network", "ended early"],
    [[finish(""), "[DONE]"], "network", "ended early"],
    [[{ choices: {} }, finish()], "protocol", "choices"],
    [[delta("text"), finish()], "protocol", "delta"],
    [[delta({ content: { value: "!" } }), finish()], "protocol", "content"],
    [[delta({ tool_calls: ["f"] }), finish()], "protocol", "tool_calls"],
    [[fragment({ index: 0, text: "{}" }), finish()], "protocol", "without a name"],
  ])("fails, keeping the text, after %j", async (ending, kind, words) => {
    const message = await read([hello, ...ending]);
    expect(message).toMatchObject({ stopReason: "error", failure: { kind } });
    expect(message.errorMessage).toContain(words);
    expect(message.content[0].text).toBe("Hello");
  });

  it.each([
    ["closing usage", [usage], {}],
    ["closing usage beside an empty delta", [{ ...usage, ...delta({ content: "" }) }], {}],
    ["a dialect that has none", [], { provider: "snowflake" }],
  ])("takes [DONE] without a finish reason for the end, given %s", async (_name, ending, model) => {
    expect((await read([hello, ...ending, "[DONE]"], { model })).stopReason).toBe("stop");
  });

  it("does not let a trailing stop hide the token limit", async () => {
    expect((await read([hello, finish("length"), finish()])).stopReason).toBe("length");
  });

  it("keeps tokens that come as numbers", async () => {
    const tokens = [{ reasoning_content: 0 }, { content: "[" }, { content: 1 }, { content: 0 }, { content: "]" }];
    expect((await read([...tokens.map(delta), finish()])).content).toMatchObject([{ thinking: "0" }, { text: "[10]" }]);
  });

  it.each([
    ['{"a":', "length"],
    ["", "length"],
    ["{a:1}", "tool_calls"],
  ])("marks the arguments %j, ended by %s, as not to be run", async (text, reason) => {
    const { content } = await read([fragment({ index: 0, id: "a", name: "f", text }), finish(reason)]);
    expect(content[0]).toMatchObject({ argumentsError: expect.any(String), argumentsText: text });
  });

  it("reads the legacy function_call, and arguments sent as an object", async () => {
    const legacy = [delta({ function_call: { name: "f" } }), delta({ function_call: { arguments: { a: 1 } } })];
    expect(callsOf(await read([...legacy, finish("function_call")]))).toEqual([["f", { a: 1 }]]);
  });
});
