import { callsOf, responses } from "../openai/exchange.js";
import { added, call, completed, done, event, message, reasoning, search } from "./events.js";

const { exchange, read } = responses;
const text = (delta, fields) => event("output_text.delta", { output_index: 0, item_id: "msg_1", delta, ...fields });
const args = (n, delta) => event("function_call_arguments.delta", { output_index: n, item_id: `fc_${n}`, delta });
const summary = (kind, summary_index, fields) =>
  event(`reasoning_summary_text.${kind}`, { output_index: 0, item_id: "rs_1", summary_index, ...fields });

describe("reading the Responses API", () => {
  it("makes a thinking block of each part of a summary, and signs the first with the item", async () => {
    const parts = ["A", "B"].flatMap((part, i) => [
      summary("delta", i, { delta: part }),
      summary("done", i, { text: part }),
    ]);
    const { message, types } = await exchange([
      added(0, reasoning()),
      ...parts,
      done(0, reasoning("A", "B")),
      completed(),
    ]);
    const block = ["thinking_start", "thinking_delta", "thinking_end"];
    expect(types).toEqual(["start", ...block, ...block, "done"]);
    expect(message.content).toMatchObject([{ thinking: "A" }, { thinking: "B" }]);
    expect(JSON.parse(message.content[0].thinkingSignature)).toEqual(reasoning("A", "B"));
  });

  it("does not repeat reasoning that streams as raw text and is reported as a summary", async () => {
    const raw = event("reasoning_text.delta", { output_index: 0, delta: "Hm" });
    expect((await read([raw, done(0, reasoning("Hm")), completed()])).content).toMatchObject([{ thinking: "Hm" }]);
  });

  it("takes encrypted reasoning that only the last event has", async () => {
    const bare = { ...reasoning(), encrypted_content: null };
    const { content } = await read([added(0, bare), done(0, bare), completed({ output: [reasoning()] })]);
    expect(content).toMatchObject([{ redacted: true, thinkingSignature: expect.stringContaining("secret") }]);
  });

  it.each([
    ["deltas alone", [text("Hel"), text("lo"), completed()]],
    ["the end of the part", [text("Hel"), event("output_text.done", { output_index: 0, text: "Hello" }), completed()]],
    ["the end of the item", [text("Hel"), done(0, message("Hello")), completed()]],
    ["the last event", [text("Hel"), completed({ output: [message("Hello")] })]],
    ["the last event alone", [completed({ output: [message("Hello")] })]],
    ["a part with another number", [text("Hello", { content_index: 1 }), done(0, message("Hello")), completed()]],
    ["an item with another id", [done(0, message("Hello")), completed({ output: [{ ...message("Hello"), id: "x" }] })]],
    [
      "among unknown events",
      [text("Hel"), event("novelty.delta", { delta: "!" }), text(null), text("lo"), completed()],
    ],
  ])("gets the whole text, once, from %s", async (_name, reply) => {
    const { message, events } = await exchange(reply);
    expect(message).toMatchObject({ stopReason: "stop", content: [{ text: "Hello" }] });
    expect(events.map(({ delta = "" }) => delta).join("")).toBe("Hello");
  });

  it("keeps text that follows the end of its item", async () => {
    const reply = [
      text("Hel"),
      done(0, message("Hel")),
      text("l"),
      text("o"),
      completed({ output: [message("Hello")] }),
    ];
    expect(await read(reply)).toMatchObject({ stopReason: "stop", content: [{ text: "Hel" }, { text: "lo" }] });
  });

  it("takes a call that ends as its own results for one that the provider ran", async () => {
    const results = { type: "search_results", results: [] };
    const reply = [added(0, { ...call(0, '{"q":1}'), status: "completed" }), done(0, results), done(1, message("Hi"))];
    expect(await read([...reply, completed({ output: [results, message("Hi")] })])).toMatchObject({
      stopReason: "stop",
      content: [{ text: "Hi" }],
      providerBlocks: [{ data: results }],
    });
  });

  let rotations = 0;
  const withItem = (fields) => (each) => (each.item ? { ...each, item: { ...each.item, ...fields() } } : each);
  it.each([
    ["tidy labels", (each) => each],
    ["no index", ({ output_index, ...each }) => each],
    ["one index for all", (each) => ({ ...each, output_index: 0 })],
    ["ids that change", (each) => withItem(() => ({ id: `${rotations++}` }))({ ...each, item_id: `${rotations++}` })],
    ["one id for all", (each) => withItem(() => ({ id: "x", call_id: "x" }))({ ...each, item_id: "x" })],
    [
      "only call ids",
      ({ output_index, item_id, ...each }) =>
        withItem(() => ({ id: undefined }))({ ...each, item_id: item_id?.replace("fc", "call") }),
    ],
  ])("keeps interleaved calls apart with %s", async (_name, relabel) => {
    const output = [call(0, '{"a":0}'), call(1, '{"a":1}'), call(2)];
    const heads = output.map((_, n) => added(n, call(n)));
    const deltas = [args(0, '{"a"'), args(1, '{"a":'), args(0, ":0}"), args(1, "1}")];
    const reply = [...heads, ...deltas, ...output.map((item, n) => done(n, item)), completed({ output })];
    const { message, events } = await exchange(reply.map(relabel));
    expect(message.stopReason).toBe("toolUse");
    expect(callsOf(message)).toEqual([
      ["f0", { a: 0 }],
      ["f1", { a: 1 }],
      ["f2", {}],
    ]);
    expect(events.filter(({ delta }) => delta).map(({ contentIndex }) => contentIndex)).toEqual([0, 1, 0, 1]);
    expect(new Set(message.content.map(({ id }) => id)).size).toBe(3);
  });

  const whole = { ...call(0, '{"a":1}'), status: "completed" };
  it.each([
    ["an announcement marked completed", [added(0, whole), added(0, whole)]],
    ["such an announcement and its repeats", [added(0, whole), args(0, whole.arguments), done(0, whole)]],
    ["the announcement", [added(0, call(0, '{"a":1}'))]],
    [
      "their done event",
      [added(0, call(0)), event("function_call_arguments.done", { output_index: 0, arguments: '{"a":1}' })],
    ],
    ["deltas that the final item lacks", [added(0, call(0)), args(0, '{"a":1}'), done(0, call(0))]],
    ["a final item that the deltas contradict", [added(0, call(0)), args(0, '{"a"}'), done(0, call(0, '{"a":1}'))]],
    ["a call that was announced twice", [added(0, call(0)), added(0, call(0)), args(0, '{"a":1}')]],
    ["a call that was never announced", [args(0, '{"a":1}'), done(0, call(0, '{"a":1}'))]],
  ])("takes arguments from %s", async (_name, reply) => {
    const { content } = await read([...reply, completed()]);
    expect(content).toMatchObject([{ id: "call_0", name: "f0", arguments: { a: 1 } }]);
    expect(content[0].argumentsError).toBeUndefined();
  });

  it("cites an annotation once, whether or not it had an event", async () => {
    const annotation = { type: "url_citation", url: "https://a.test", title: "A" };
    const item = { ...message(), content: [{ type: "output_text", text: "Hi", annotations: [annotation] }] };
    for (const early of [[], [event("output_text.annotation.added", { output_index: 0, annotation })]]) {
      const { content } = await read([text("Hi"), ...early, done(0, item), completed()]);
      expect(content[0].citations).toEqual([{ url: "https://a.test", title: "A", raw: annotation }]);
    }
  });

  it("reads the non-streaming form, keeping the provider's own tools in their place", async () => {
    const output = [reasoning("Hm"), search, message("A", "B")];
    expect(
      await read({ id: "r", status: "completed", output, usage: { input_tokens: 2, output_tokens: 3 } }),
    ).toMatchObject({
      content: [{ thinking: "Hm" }, { text: "A" }, { text: "B" }],
      providerBlocks: [{ position: 1, data: search }],
      stopReason: "stop",
      responseId: "r",
      usage: { input: 2, output: 3 },
    });
  });

  it.each([{ status: "ok" }, { status: "queued", output: [] }])(
    "does not take the body %j for an answer",
    async (body) => {
      expect((await read(body)).stopReason).toBe("error");
    },
  );

  const incomplete = (reason) => event("incomplete", { response: { incomplete_details: { reason } } });

  it.each(["", '{"a":'])("does not let a call cut at %j run", async (cut) => {
    const reply = [added(0, call(0)), args(0, cut), done(0, call(0, cut))];
    const usage = { input_tokens: 5, output_tokens: 20 };
    const refused = { stopReason: "length", content: [{ argumentsError: expect.any(String) }] };
    expect(await read([...reply, incomplete("max_output_tokens")])).toMatchObject(refused);
    expect(await read([...reply, incomplete(null)])).toMatchObject(refused);
    expect(await read([...reply, completed({ usage })], { maxTokens: 20 })).toMatchObject(refused);
    expect(await read([...reply, completed({ usage })], { model: { contextWindow: 25 } })).toMatchObject(refused);
  });

  it("believes a server that reports truncation, even at the limit", async () => {
    const reply = [text("Hi"), completed({ usage: { output_tokens: 20 } })];
    expect((await read(reply, { maxTokens: 20, model: { provider: "openai" } })).stopReason).toBe("stop");
  });

  it.each([
    [[incomplete("content_filter")], "content_filter", "content_filter"],
    [[incomplete("max_messages")], "unknown", "max_messages"],
    [[event("failed", { response: { error: { code: "server_error", message: "Oops" } } })], "server", "Oops"],
    [[completed({ status: "failed" })], "server", "failed"],
    [[completed({ status: "cancelled" })], "unknown", "cancelled"],
    [[{ type: "error", code: "rate_limit_exceeded", message: "Slow" }], "rate_limit", "Slow"],
    [[{ error: { code: 503, message: "Busy" } }], "overloaded", "Busy"],
    [[event("refusal.delta", { output_index: 0, delta: "No." }), completed()], "content_filter", "No."],
    [[done(0, { ...message(), content: [{ type: "refusal", refusal: "No." }] }), completed()], "content_filter", "No."],
    [[done(0, message("Hello"))], "network", "ended early"],
    [["[DONE]"], "network", "ended early"],
    [[text(5), completed()], "protocol", "delta"],
    [[done(1, "item"), completed()], "protocol", "item"],
    [[completed({ output: "all" })], "protocol", "output"],
    [[args(1, "{}"), completed()], "protocol", "without a name"],
  ])("fails, keeping the text, after %j", async (ending, kind, words) => {
    const message = await read([text("Hello"), ...ending]);
    expect(message).toMatchObject({ stopReason: "error", failure: { kind } });
    expect(message.errorMessage).toContain(words);
    expect(message.content[0].text).toBe("Hello");
  });
});
