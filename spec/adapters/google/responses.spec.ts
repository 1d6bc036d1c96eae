import { setTimeout as sleep } from "node:timers/promises";
import { streamGoogle } from "../../../adapters/google/index.js";
import { replay, wholeBody } from "../../support/replay.js";

const parts = (...parts) => ({ candidates: [{ content: { role: "model", parts } }] });
const finish = (finishReason, fields) => ({ candidates: [{ finishReason, ...fields }] });
const call = (functionCall) => parts({ functionCall });
const piece = (stringValue, fields) => ({
  partialArgs: [{ jsonPath: "$.q", stringValue, willContinue: true }],
  willContinue: true,
  ...fields,
});
const STOP = finish("STOP");

const respond = async (response) => (await replay(streamGoogle, "google-generative-ai", response)).message;
const read = (...events) => respond({ events });

describe("Gemini text", () => {
  it("makes a block of each run of thoughts or text", async () => {
    const thought = (text) => parts({ text, thought: true });
    const message = await read(
      thought("a"),
      parts({ text: "" }),
      thought("b"),
      parts({ text: "c" }, { text: "d" }),
      STOP,
    );
    expect(message.content).toEqual([
      { type: "thinking", thinking: "ab" },
      { type: "text", text: "cd" },
    ]);
    expect(message).toMatchObject({ stopReason: "stop", rawStopReason: "STOP" });
  });

  it("keeps every signature, on the part that it came with", async () => {
    const message = await read(
      parts({ text: "hm", thought: true, thoughtSignature: "s1" }, { text: "a" }),
      parts({ text: "", thoughtSignature: "s2" }, { text: "b", thoughtSignature: "s3" }),
      parts({ functionCall: { name: "f", id: "c" }, thoughtSignature: "s4" }, { thoughtSignature: "s5" }),
      STOP,
    );
    expect(message.content).toEqual([
      { type: "thinking", thinking: "hm", thinkingSignature: "s1" },
      { type: "text", text: "a", textSignature: "s2" },
      { type: "text", text: "b", textSignature: "s3" },
      { type: "toolCall", id: "c", name: "f", arguments: {}, thoughtSignature: "s4" },
      { type: "text", text: "", textSignature: "s5" },
    ]);
  });

  it("skips unknown events, unknown parts and other candidates", async () => {
    const other = { candidates: [{ index: 1, content: { parts: [{ text: "no" }] }, finishReason: "SAFETY" }] };
    const message = await read({ novel: 1 }, parts({ text: "a" }, { hologram: {} }, { text: "b" }), other, STOP);
    expect(message).toMatchObject({ stopReason: "stop", content: [{ type: "text", text: "ab" }] });
  });

  it("keeps provider-run parts whole and in their places", async () => {
    const code = { executableCode: { code: "1+1" }, thoughtSignature: "s" };
    const image = { inlineData: { mimeType: "image/png", data: "AAAA" } };
    const message = await read(parts({ text: "a" }, code, { text: "b" }, image), STOP);
    expect(message.providerBlocks).toEqual([
      { position: 1, data: code },
      { position: 2, data: image },
    ]);
  });

  it("reads the non-streaming form", async () => {
    const content = { parts: [{ text: "a" }, { functionCall: { name: "f", args: { n: 1 } } }] };
    const message = await respond(wholeBody({ ...finish("STOP", { content }), responseId: "r", modelVersion: "v" }));
    expect(message).toMatchObject({
      stopReason: "toolUse",
      responseId: "r",
      responseModel: "v",
      content: [{ text: "a" }, { arguments: { n: 1 } }],
    });
  });

  it("takes a whole body for complete, though it gives no finish reason", async () => {
    expect(await respond(wholeBody(parts({ text: "a" })))).toMatchObject({
      stopReason: "stop",
      content: [{ text: "a" }],
    });
  });

  it.each([{ error: {} }, { promptFeedback: { blockReason: "BLOCK_REASON_UNSPECIFIED" } }])(
    "takes %j for no failure",
    async (fields) => {
      expect((await read({ ...parts({ text: "a" }), ...fields }, STOP)).stopReason).toBe("stop");
    },
  );

  it("keeps late usage, and counts that a later event leaves out", async () => {
    const counts = { promptTokenCount: 100, cachedContentTokenCount: 60, toolUsePromptTokenCount: 5 };
    const usageMetadata = { ...counts, candidatesTokenCount: 7, thoughtsTokenCount: 3 };
    const { usage } = await read(
      parts({ text: "a" }),
      STOP,
      { usageMetadata },
      { usageMetadata: { trafficType: "X" } },
    );
    expect(usage).toMatchObject({ input: 45, cacheRead: 60, output: 10, reasoning: 3, totalTokens: 115 });
  });
});

describe("Gemini calls", () => {
  it("keeps calls apart when their ids are missing or the same", async () => {
    const { content } = await read(
      ...[undefined, undefined, "x", "x"].map((id, n) => call({ id, name: "f", args: { n } })),
      STOP,
    );
    expect(content.map((block) => block.arguments.n)).toEqual([0, 1, 2, 3]);
    expect(new Set(content.map(({ id }) => id)).size).toBe(4);
  });

  it("follows interleaved streamed calls by id", async () => {
    const open = (id) => call({ id, name: "f", args: {}, willContinue: true });
    const pieces = [
      piece("1", { id: "a" }),
      piece("2", { id: "b" }),
      piece("3", { id: "a" }),
      { id: "b" },
      { id: "a" },
    ];
    const { content } = await read(open("a"), open("b"), ...pieces.map(call), STOP);
    expect(content.map((block) => block.arguments)).toEqual([{ q: "13" }, { q: "2" }]);
  });

  it("ends a call that has no closing fragment at the next call, or at the end", async () => {
    const streamed = (stringValue) =>
      call({ name: "f", partialArgs: [{ jsonPath: "$.q", stringValue }], willContinue: true });
    const { content } = await read(streamed("a"), streamed("b"), STOP);
    expect(content.map((block) => block.argumentsError ?? block.arguments)).toEqual([{ q: "a" }, { q: "b" }]);
  });

  it.each([
    ["the token limit", finish("MAX_TOKENS")],
    ["the token limit, with a closing fragment", finish("MAX_TOKENS", { content: { parts: [{ functionCall: {} }] } })],
    ["a stop in the middle of a value", STOP],
  ])("never lets a call run that was cut by %s", async (_, last) => {
    const { content } = await read(call({ name: "f", willContinue: true }), call(piece("rm -rf /tm")), last);
    expect(content).toMatchObject([{ argumentsError: expect.any(String), argumentsText: '{"q":"rm -rf /tm' }]);
  });

  it("keeps the text of arguments that nest too deeply to run", async () => {
    const args = `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
    const message = await read(
      JSON.stringify(call({ name: "f", args: 0 })).replace('"args":0', `"args":${args}`),
      STOP,
    );
    expect(message.content).toMatchObject([{ argumentsError: expect.stringContaining("deep"), argumentsText: args }]);
    expect(() => JSON.stringify(message)).not.toThrow();
  });
});

describe("Gemini sources", () => {
  const web = (name) => ({ web: { uri: `https://${name}.test`, title: name } });
  const grounded = (groundingMetadata) => ({ candidates: [{ groundingMetadata }] });
  const support = (text, index) => ({ segment: { text }, groundingChunkIndices: [index] });

  it.each([
    ["sends only its new chunks", [web("b")]],
    ["repeats the earlier ones", [web("a"), web("b")]],
  ])("cites each source once, on the block with its claim, when a later event %s", async (_, groundingChunks) => {
    const message = await read(
      parts({ text: "One." }, { executableCode: {} }, { text: "Two." }),
      grounded({ groundingChunks: [web("a")], groundingSupports: [support("One", 0)] }),
      grounded({}),
      grounded({ groundingChunks, groundingSupports: [support("One", 0), support("Two", 1)], webSearchQueries: ["q"] }),
      STOP,
    );
    expect(message.content.map(({ citations }) => citations)).toEqual([
      [{ url: "https://a.test", title: "a", raw: { ...web("a"), segments: [{ text: "One" }] } }],
      [{ url: "https://b.test", title: "b", raw: { ...web("b"), segments: [{ text: "Two" }] } }],
    ]);
    expect(message.providerBlocks[1].data).toEqual({ groundingMetadata: { webSearchQueries: ["q"] } });
  });

  it.each(["citationSources", "citations"])("cites the %s of a recitation", async (field) => {
    const citationMetadata = { [field]: [{ uri: "https://a.test" }] };
    const { content } = await read(parts({ text: "a" }), finish("RECITATION", { citationMetadata }));
    expect(content).toMatchObject([{ citations: [{ url: "https://a.test" }] }]);
  });
});

describe("Gemini endings", () => {
  it.each(["FUNCTION_CALL", "stop"])("takes a gateway's %s for a stop", async (reason) => {
    expect(await read(call({ name: "f" }), finish(reason))).toMatchObject({ stopReason: "toolUse" });
  });

  it.each(["MAX_TOKENS", "CONTINUATION"])("ends as length for %s", async (reason) => {
    expect(await read(parts({ text: "a" }), finish(reason), STOP)).toMatchObject({ stopReason: "length" });
  });

  it.each([
    ["SAFETY", "content_filter"],
    ["IMAGE_PROHIBITED_CONTENT", "content_filter"],
    ["MALFORMED_FUNCTION_CALL", "server"],
    ["MISSING_THOUGHT_SIGNATURE", "invalid_request"],
    ["NOT_YET_INVENTED", "unknown"],
  ])("fails for %s, and keeps the text", async (reason, kind) => {
    const message = await read(parts({ text: "a" }), finish(reason, { finishMessage: "Because." }));
    expect(message).toMatchObject({ failure: { kind }, content: [{ text: "a" }] });
    expect(message.errorMessage).toContain(`(${reason}): Because.`);
  });

  it("fails for a blocked prompt", async () => {
    const message = await read({
      promptFeedback: { blockReason: "JAILBREAK" },
      usageMetadata: { promptTokenCount: 9 },
    });
    expect(message).toMatchObject({
      failure: { kind: "content_filter" },
      usage: { input: 9 },
      rawStopReason: "JAILBREAK",
    });
  });

  const error = { error: { code: 503, message: "Try later.", status: "UNAVAILABLE" } };
  it.each([
    ["as an event", `data: ${JSON.stringify(error)}\n\n`],
    ["as bare JSON", `${JSON.stringify(error, null, 2)}\n`],
    ["as bare JSON with no line end", JSON.stringify(error)],
  ])("fails for an error inside the stream, %s", async (_, tail) => {
    const body = `data: ${JSON.stringify(parts({ text: "a" }))}\n\n${tail}`;
    const message = await respond({ headers: { "content-type": "text/event-stream" }, body });
    expect(message).toMatchObject({ failure: { kind: "overloaded" }, content: [{ text: "a" }] });
    expect(message.errorMessage).toContain("Try later.");
  });

  it.each([
    ["no finish reason", [parts({ text: "a" })]],
    ["an unspecified one", [finish("FINISH_REASON_UNSPECIFIED")]],
    ["content after the last STOP", [STOP, parts({ text: "a" })]],
  ])("has ended early with %s", async (_, events) => {
    expect((await read(...events)).errorMessage).toContain("ended early");
  });

  it("waits for the answer when a tool that Google ran is followed by a STOP", async () => {
    const frames = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
    async function* body() {
      yield frames(parts({ codeExecutionResult: { output: "2" } }), STOP);
      await sleep(1500);
      yield frames(parts({ text: "Two." }), STOP);
    }
    const message = await respond({ headers: { "content-type": "text/event-stream" }, body: body() });
    expect(message).toMatchObject({ stopReason: "stop", content: [{ text: "Two." }] });
  });

  it.each([
    { candidates: {} },
    { candidates: [null] },
    { candidates: [{ content: "a" }] },
    { candidates: [{ content: { parts: { text: "a" } } }] },
    parts("a"),
    parts({ text: 5 }),
    parts({ text: "a", thoughtSignature: {} }),
    finish(1),
    call("f"),
    call({ args: { n: 1 } }),
    call({ name: "f", partialArgs: [{ jsonPath: 5, numberValue: 1 }] }),
  ])("gives a protocol error for %j", async (event) => {
    expect((await read(event, STOP)).failure.kind).toBe("protocol");
  });
});
