import { streamAnthropic } from "../../../adapters/anthropic/index.js";
import { startLoopback } from "../../../adapters/loopback/startLoopback.js";
import { result, text, thought, user } from "../../support/history.js";

const begin = (message = {}) => ({ type: "message_start", message: { id: "msg_1", model: "m-1", ...message } });
const start = (index, content_block) => ({ type: "content_block_start", index, content_block });
const delta = (index, type, fields) => ({ type: "content_block_delta", index, delta: { type, ...fields } });
const stop = (index, fields) => ({ type: "content_block_stop", index, ...fields });
const end = (stop_reason = "end_turn", fields = {}, usage = {}) => [
  { type: "message_delta", delta: { stop_reason, ...fields }, usage },
  { type: "message_stop" },
];
const says = (index, text) => delta(index, "text_delta", { text });
const json = (index, partial_json) => delta(index, "input_json_delta", { partial_json });
const hello = [start(0, text("")), says(0, "Hello"), stop(0)];
const toolUse = (id, fields) => ({ type: "tool_use", id, name: "look", input: {}, ...fields });

let server, next;
beforeAll(async () => (server = await startLoopback({ responses: () => next })));
afterAll(() => server.close());

function ask(response, messages = []) {
  next = response;
  const context = { messages: [user("Hi"), ...messages] };
  return streamAnthropic(server.model(), context, { apiKey: "made-up-key", maxRetries: 0 }).result();
}
const read = (...events) => ask({ events: events.flat() });
const readWhole = (body) => ask({ headers: { "content-type": "application/json" }, body });
const sentBack = async (...messages) => (await ask("Fine", messages), server.requests.at(-1).body);

describe("a Messages response", () => {
  it.each([
    [
      { input_tokens: 0, cache_read_input_tokens: 0 },
      { input: 4, cacheRead: 5 },
    ],
    [
      { input_tokens: 0, cache_read_input_tokens: 9 },
      { input: 0, cacheRead: 9 },
    ],
  ])("takes the closing counts %j only if they describe a prompt", async (closing, expected) => {
    const usage = { input_tokens: 4, cache_read_input_tokens: 5 };
    expect((await read(begin({ usage }), hello, end("end_turn", {}, closing))).usage).toMatchObject(expected);
  });

  it("gives the text, the response's identity and the latest of each count", async () => {
    const cache = { cache_creation_input_tokens: 7, cache_creation: { ephemeral_1h_input_tokens: 4 } };
    const first = { input_tokens: 1, output_tokens: 1, cache_read_input_tokens: 5, ...cache };
    const last = { input_tokens: 2, output_tokens: 9, cache_read_input_tokens: null };
    const usage = { ...last, output_tokens_details: { thinking_tokens: 3 } };
    expect(await read(begin({ usage: first }), hello, end("end_turn", {}, usage))).toMatchObject({
      content: [text("Hello")],
      stopReason: "stop",
      responseId: "msg_1",
      responseModel: "m-1",
      usage: { input: 2, output: 9, cacheRead: 5, cacheWrite: 7, cacheWrite1h: 4, reasoning: 3 },
    });
    expect(server.requests.at(-1)).toMatchObject({ path: "/v1/messages", headers: { "x-api-key": "made-up-key" } });
  });

  it("keeps signatures and redacted thinking", async () => {
    const { content } = await read(
      [begin(), start(0, { type: "thinking", thinking: "", signature: "" })],
      delta(0, "thinking_delta", { thinking: "hm" }),
      ["si", "g"].map((signature) => delta(0, "signature_delta", { signature })),
      [stop(0), start(1, { type: "redacted_thinking", data: "data" }), stop(1), ...end()],
    );
    expect(content).toEqual([thought("hm", "sig"), thought("", "data", { redacted: true })]);
  });

  it("reads llama.cpp's overlapping blocks, empty signature and call without input", async () => {
    const message = await read(
      [begin(), start(0, { type: "thinking", thinking: "" }), delta(0, "thinking_delta", { thinking: "hm" })],
      [start(1, toolUse("a", { input: undefined })), start(2, toolUse("b")), json(1, '{"n"'), json(2, "{}")],
      [json(1, ":1}"), delta(0, "signature_delta", { signature: "" }), stop(0), stop(1), stop(2), ...end("tool_use")],
    );
    expect(message.stopReason).toBe("toolUse");
    expect(message.content).toMatchObject([{ thinking: "hm" }, { arguments: { n: 1 } }, { arguments: {} }]);
  });

  it("takes arguments from the block's start only when no deltas follow", async () => {
    const { content } = await read(
      [begin(), start(0, toolUse("a", { input: { n: 1 } })), json(0, ""), stop(0)],
      [start(1, toolUse("b", { input: { n: 1 } })), json(1, '{"n":2}'), stop(1), ...end("tool_use")],
    );
    expect(content.map((call) => call.argumentsError ?? call.arguments)).toEqual([{ n: 1 }, { n: 2 }]);
  });

  it("tells a call without arguments from one that was cut before them", async () => {
    const call = [begin(), start(0, toolUse("a")), json(0, ""), stop(0)];
    expect((await read(call, end("tool_use"))).content[0].argumentsError).toBeUndefined();
    expect((await read(call, end("max_tokens"))).content[0].argumentsError).toMatch(/token limit/);
  });

  it("never offers a call that the provider marked incomplete", async () => {
    const message = await read(begin(), start(0, toolUse("a")), json(0, "{}"), stop(0, { incomplete: true }), end());
    expect(message).toMatchObject({ stopReason: "error", content: [{ argumentsError: expect.any(String) }] });
  });

  it("skips events, blocks, deltas and fields that it does not know", async () => {
    const message = await read(
      [begin({ novel: 1 }), { type: "ping" }, { type: "novel", error: "none" }, start(5, { type: "novel" })],
      [
        says(5, "Not the answer"),
        json(5, "{"),
        stop(5),
        hello[0],
        delta(0, "novel_delta"),
        hello[1],
        stop(9),
        ...end(),
      ],
    );
    expect([message.stopReason, message.content, message.providerBlocks]).toEqual(["stop", [text("Hello")], undefined]);
  });

  it("skips a repeated message_start", async () => {
    const message = await read(begin(), begin(), hello[0], begin(), hello.slice(1), end());
    expect(message).toMatchObject({ stopReason: "stop", content: [text("Hello")] });
  });

  it("loses no text when a gateway omits a block's start and stop", async () => {
    expect(await read(begin(), says(0, "Hello"), end())).toMatchObject({
      stopReason: "stop",
      content: [text("Hello")],
    });
  });

  const thinks = (index, thinking) => delta(index, "thinking_delta", { thinking });

  it.each([
    ["after its block's stop", [...hello, says(0, "!"), says(0, "!"), stop(0)], [text("Hello"), text("!!")]],
    ["without an index", [hello[0], says(undefined, "Hel"), says(null, "lo"), stop()], [text("Hello")]],
    [
      "among empty deltas",
      [hello[0], delta(0, "text_delta"), json(0, ""), thinks(0, ""), delta(0, undefined), hello[1]],
      [text("Hello")],
    ],
    [
      "in one block with thinking",
      [hello[0], thinks(0, "h"), thinks(0, "m"), delta(0, "signature_delta", { signature: "sig" }), hello[1]],
      [text("Hello"), thought("hm", "sig")],
    ],
    [
      "in the middle of a call",
      [start(0, toolUse("a")), json(0, '{"n"'), says(0, "Hello"), json(0, ":1}"), stop(0)],
      [{ arguments: { n: 1 } }, text("Hello")],
    ],
  ])("keeps text that a gateway sends %s", async (_, events, content) => {
    const message = await read(begin(), events, end());
    expect(message.errorMessage).toBeUndefined();
    expect(message.content).toMatchObject(content);
  });

  it.each([
    ["text that is not a string", says(0, 7)],
    ["a delta without a type", { type: "content_block_delta", index: 0, delta: { text: "lost" } }],
    ["arguments for a text block", json(0, "{}")],
    ["arguments for no block", json(4, "{}")],
    ["a block without a type", start(1, null)],
    ["a call without a name", start(1, toolUse("a", { name: undefined }))],
    ["a second message", begin({ id: "msg_2" })],
    ["the same message again", [begin(), ...hello]],
    ["a stop reason that is not a string", end({ type: "max_tokens" })],
  ])("reports %s, and keeps the content so far", async (_, events) => {
    expect(await read(begin(), hello.slice(0, 2), events, end())).toMatchObject({
      failure: { kind: "protocol" },
      content: [text("Hello")],
    });
  });
});

describe("how a Messages response ends", () => {
  it.each([
    ["stop_sequence", { stopReason: "stop" }],
    ["pause_turn", { stopReason: "stop", paused: true }],
    ["max_tokens", { stopReason: "length" }],
    ["model_context_window_exceeded", { stopReason: "length" }],
    ["refusal", { failure: { kind: "content_filter" }, errorMessage: expect.stringMatching(/refusal.*Because/) }],
    ["schema_enforcement_failed", { failure: { kind: "server", retryable: true } }],
    ["server_timeout", { failure: { kind: "timeout" } }],
    ["novel", { stopReason: "error", errorMessage: expect.stringContaining("novel") }],
  ])("maps %s", async (rawStopReason, expected) => {
    const message = await read(begin(), hello, end(rawStopReason, { stop_details: { explanation: "Because" } }));
    expect(message).toMatchObject({ content: [text("Hello")], rawStopReason, ...expected });
  });

  it.each(["end", "cut", "stall"])(
    "is complete at its stop reason, if a %s takes the place of message_stop",
    async (ending) => {
      const events = [begin(), ...hello, end("max_tokens", {}, { output_tokens: 2 })[0]];
      expect(await ask({ events, ending })).toMatchObject({ stopReason: "length", usage: { output: 2 } });
    },
  );

  it.each([
    ["no stop reason", [begin(), ...hello, end(null)[0]]],
    ["a stop reason only in message_start", [begin({ stop_reason: "end_turn" }), ...hello]],
    ["content after its stop reason", [begin(), end()[0], ...hello]],
  ])("has ended early with %s and no message_stop", async (_, events) => {
    expect((await read(events)).errorMessage).toMatch(/ended early/);
  });

  it("fails with nothing but message_stop", async () => {
    expect((await read(begin(), end()[1])).errorMessage).toMatch(/empty/);
  });

  it.each([
    { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
    { error: { code: 503, message: "Overloaded" } },
  ])("reports the error event %j", async (event) => {
    expect(await read(begin(), hello, event)).toMatchObject({
      failure: { kind: "overloaded" },
      errorMessage: expect.stringContaining("Overloaded"),
    });
  });
});

describe("a Messages response that comes whole", () => {
  const content = [
    { type: "thinking", thinking: "hm", signature: "sig" },
    text("So"),
    toolUse("a", { input: { n: 1 } }),
  ];
  const whole = { content, stop_reason: "tool_use", usage: { input_tokens: 3, output_tokens: 4 } };

  it.each([
    ["as JSON", () => readWhole(JSON.stringify(whole))],
    ["in message_start", () => read(begin(whole), end()[1])],
  ])("is read %s", async (_, readIt) => {
    expect(await readIt()).toMatchObject({
      content: [thought("hm", "sig"), text("So"), { id: "a", arguments: { n: 1 } }],
      stopReason: "toolUse",
      usage: { input: 3, output: 4 },
    });
  });

  it("keeps the text of arguments that nest too deeply to run", async () => {
    const deep = `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
    const message = await readWhole(JSON.stringify(whole).replace('{"n":1}', deep));
    expect(message.content[2]).toMatchObject({ argumentsError: expect.stringMatching(/nest/), argumentsText: deep });
  });

  it("is an error when it is some other JSON", async () => {
    expect((await readWhole('{"status":"ok"}')).failure.kind).toBe("protocol");
  });
});

describe("tools that Anthropic runs", () => {
  const use = { type: "server_tool_use", id: "srv_1", name: "web_search", input: { query: "rx" } };
  const using = [start(0, { ...use, input: {} }), json(0, '{"query"'), json(0, ':"rx"}'), stop(0)];

  it("are no calls of the client's, and go back in place with their citations", async () => {
    const found = { type: "web_search_tool_result", tool_use_id: "srv_1", content: [] };
    const citation = { url: "https://example.com", title: "Rx", cited_text: "push", encrypted_index: "e" };
    const message = await read(
      [begin(), ...using, start(1, found), stop(1), start(2, text(""))],
      [delta(2, "citations_delta", { citation }), says(2, "So"), stop(2), ...end()],
    );
    const citations = [{ url: citation.url, title: "Rx", citedText: "push", raw: citation }];
    expect([message.stopReason, message.content]).toEqual(["stop", [text("So", { citations })]]);
    const { messages } = await sentBack(message, user("And?"));
    expect(messages[1].content).toEqual([use, found, text("So", { citations: [citation] })]);
  });

  it("get the results of calls that their code made, in the same container", async () => {
    const asked = toolUse("a", { caller: { type: "code_execution_20250825", tool_id: "srv_1" } });
    const message = await read(begin(), using, start(1, asked), stop(1), end("tool_use", { container: { id: "c_1" } }));
    const resumed = await sentBack(message, result("a"));
    expect([resumed.container, resumed.messages[1].content]).toEqual(["c_1", [use, asked]]);
    const abandoned = await sentBack(message, user("Never mind"));
    expect([abandoned.container, abandoned.messages[1].content]).toEqual([undefined, [toolUse("a")]]);
  });

  it("keep a compaction out of the answer", async () => {
    const compaction = [
      start(1, { type: "compaction", content: null }),
      delta(1, "compaction_delta", { content: "S" }),
    ];
    expect(await read(begin(), compaction, stop(1), hello, end())).toMatchObject({
      content: [text("Hello")],
      providerBlocks: [{ position: 0, data: { type: "compaction", content: "S" } }],
    });
  });
});
