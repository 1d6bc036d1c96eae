import { streamBedrock } from "../../../adapters/bedrock/index.js";
import { replay, wholeBody } from "../../support/replay.js";
import { frame } from "./frames.js";

const start = (contentBlockIndex, start) => ({ contentBlockStart: { contentBlockIndex, start } });
const delta = (contentBlockIndex, delta) => ({ contentBlockDelta: { contentBlockIndex, delta } });
const stop = (contentBlockIndex) => ({ contentBlockStop: { contentBlockIndex } });
const end = (stopReason = "end_turn") => ({ messageStop: { stopReason } });
const reasoning = (index, reasoningContent) => delta(index, { reasoningContent });
const input = (index, input) => delta(index, { toolUse: { input } });
const usage = {
  inputTokens: 3,
  outputTokens: 4,
  cacheReadInputTokens: 5,
  cacheWriteInputTokens: 6,
  cacheDetails: [{ ttl: "1h", inputTokens: 2 }],
};
const metadata = { metadata: { usage } };

function toFrame(event) {
  if (Buffer.isBuffer(event)) return event;
  const [[name, payload]] = Object.entries(event);
  return frame({ ":message-type": "event", ":event-type": name }, JSON.stringify(payload));
}

const framed = (events) => ({
  headers: { "content-type": "application/vnd.amazon.eventstream" },
  body: Buffer.concat(events.map(toFrame)),
});
const respond = async (response) => (await replay(streamBedrock, "bedrock-converse-stream", response)).message;
const read = (...events) => respond(framed(events));

describe("Bedrock blocks", () => {
  it("joins a signature's pieces, and redacted content as bytes", async () => {
    const signed = [{ text: "hm" }, { signature: "s1" }, { signature: "s2" }].map((part) => reasoning(0, part));
    const redacted = ["a", "bc"].map((bytes) => reasoning(1, { redactedContent: btoa(bytes) }));
    expect((await read(...signed, stop(0), ...redacted, end())).content).toEqual([
      { type: "thinking", thinking: "hm", thinkingSignature: "s1s2" },
      { type: "thinking", thinking: "", redacted: true, thinkingSignature: btoa("abc") },
    ]);
  });

  it("makes no block of empty text, and a new one when an index changes its kind", async () => {
    const { content } = await read(
      delta(0, { text: "" }),
      reasoning(0, { text: "hm" }),
      delta(0, { text: "a" }),
      end(),
    );
    expect(content).toMatchObject([{ thinking: "hm" }, { text: "a" }]);
  });

  it("follows interleaved calls, one of them without arguments", async () => {
    const starts = [0, 1, 2].map((index) => start(index, { toolUse: { name: "f", toolUseId: "same" } }));
    const message = await read(...starts, input(0, '{"a"'), input(1, '{"b":2}'), input(0, ":1}"), end("tool_use"));
    expect(message.content.map((block) => block.arguments)).toEqual([{ a: 1 }, { b: 2 }, {}]);
    expect(new Set(message.content.map(({ id }) => id)).size).toBe(3);
  });

  it("never lets a call run that the token limit cut", async () => {
    const message = await read(start(0, { toolUse: { name: "f" } }), input(0, '{"a":1'), stop(0), end("max_tokens"));
    expect(message).toMatchObject({ stopReason: "length", content: [{ argumentsError: expect.any(String) }] });
  });

  it("puts citations on their text, whether they open its block or follow in their own", async () => {
    const quote = { title: "Notes", sourceContent: [{ text: "A fact." }] };
    const page = { location: { web: { url: "https://a.test", domain: "a.test" } } };
    const { content } = await read(
      delta(0, { citation: quote }),
      delta(0, { text: "a" }),
      stop(0),
      delta(1, { citation: page }),
      stop(1),
      end(),
    );
    const citations = [
      { title: "Notes", citedText: "A fact.", raw: quote },
      { url: "https://a.test", title: "a.test", raw: page },
    ];
    expect(content).toEqual([{ type: "text", text: "a", citations }]);
  });

  it("keeps a tool that Bedrock ran out of the content", async () => {
    const toolUse = { toolUseId: "t", name: "search", type: "server_tool_use" };
    const ran = [start(1, { toolResult: { toolUseId: "t" } }), delta(1, { toolResult: [{ text: "found" }] }), stop(1)];
    const message = await read(start(0, { toolUse }), input(0, '{"q":1}'), stop(0), ...ran, end());
    expect(message).toMatchObject({ stopReason: "stop", content: [] });
    expect(message.providerBlocks.map(({ data }) => data)).toEqual([
      { toolUse: { ...toolUse, input: { q: 1 } } },
      { toolResult: { toolUseId: "t", content: [{ text: "found" }] } },
    ]);
  });

  it("skips unknown events, whatever their payload, and unknown blocks", async () => {
    const unknown = [
      frame({ ":event-type": "novel" }, "\0binary"),
      start(1, { hologram: {} }),
      delta(1, { hologram: {} }),
      stop(1),
    ];
    expect(await read(delta(0, { text: "a" }), ...unknown, end())).toMatchObject({
      stopReason: "stop",
      content: [{ text: "a" }],
    });
  });

  it("reads the non-streaming form", async () => {
    const content = [
      { reasoningContent: { reasoningText: { text: "hm", signature: "s" } } },
      { reasoningContent: { redactedContent: "AAAA" } },
      { citationsContent: { content: [{ text: "a" }], citations: [{ title: "Notes" }] } },
      { text: "b" },
      { toolUse: { toolUseId: "t", name: "f", input: { n: 1 } } },
    ];
    expect(await respond(wholeBody({ output: { message: { content } }, stopReason: "tool_use", usage }))).toMatchObject(
      {
        stopReason: "toolUse",
        usage: { input: 3 },
        content: [
          { thinking: "hm", thinkingSignature: "s" },
          { redacted: true, thinkingSignature: "AAAA" },
          { text: "a", citations: [{ title: "Notes" }] },
          { text: "b" },
          { id: "t", arguments: { n: 1 } },
        ],
      },
    );
  });
});

describe("Bedrock endings", () => {
  it.each([
    ["after", [end(), metadata]],
    ["before", [metadata, end()]],
  ])("keeps usage that comes %s the stop reason, and needs no end of the body", async (_, events) => {
    const message = await respond({ ...framed(events), ending: "stall" });
    expect(message).toMatchObject({
      stopReason: "stop",
      usage: { input: 3, output: 4, cacheRead: 5, cacheWrite: 6, cacheWrite1h: 2 },
    });
  });

  it.each([
    ["stop_sequence", { stopReason: "stop" }],
    ["model_context_window_exceeded", { stopReason: "length" }],
    ["guardrail_intervened", { failure: { kind: "content_filter" } }],
    ["malformed_tool_use", { failure: { kind: "server" } }],
    ["constructor", { failure: { kind: "unknown" } }],
  ])("ends for %s with the text and usage", async (reason, expected) => {
    expect(await read(delta(0, { text: "a" }), end(reason), metadata)).toMatchObject({
      ...expected,
      rawStopReason: reason,
      content: [{ text: "a" }],
      usage: { output: 4 },
    });
  });

  const exception = (type, message) =>
    frame({ ":message-type": "exception", ":exception-type": type }, JSON.stringify({ message }));
  it.each([
    ["rate_limit", "Too many tokens.", exception("throttlingException", "Too many tokens.")],
    ["overloaded", "Later.", exception("serviceUnavailableException", "Later.")],
    ["server", "Broken.", exception("modelStreamErrorException", "Broken.")],
    [
      "server",
      "Invalid sequence: validation failed.",
      exception("modelStreamErrorException", "Invalid sequence: validation failed."),
    ],
    ["timeout", "Slow.", exception("modelTimeoutException", "Slow.")],
    ["invalid_request", "Wrong.", exception("validationException", "Wrong.")],
    [
      "context_overflow",
      "Input is too long",
      exception("validationException", "Input is too long for requested model."),
    ],
    ["server", "As an event.", { internalServerException: { message: "As an event." } }],
    [
      "server",
      "Oops.",
      frame({ ":message-type": "error", ":error-code": "InternalFailure", ":error-message": "Oops." }),
    ],
  ])("fails as %s, saying %s", async (kind, said, last) => {
    const message = await read(delta(0, { text: "a" }), last);
    expect(message).toMatchObject({
      failure: { kind },
      errorMessage: expect.stringContaining(said),
      content: [{ text: "a" }],
    });
  });

  it("has ended early without a stop reason", async () => {
    expect((await read(delta(0, { text: "a" }), stop(0), metadata)).errorMessage).toContain("ended early");
  });

  it.each([
    ["a delta that is not an object", delta(0, "a")],
    ["text that is not a string", delta(0, { text: 5 })],
    ["reasoning that is not an object", reasoning(0, "hm")],
    ["a signature that is not a string", reasoning(0, { signature: {} })],
    ["arguments without a call", input(0, "{}")],
    ["a call without a name", start(0, { toolUse: {} })],
    ["a frame without a type", frame({}, "{}")],
    ["a payload that is not JSON", frame({ ":event-type": "contentBlockDelta" }, "{oops")],
    ["a payload that is not an object", frame({ ":event-type": "contentBlockDelta" }, '"a"')],
    ["an empty payload", frame({ ":event-type": "contentBlockDelta" })],
  ])("gives a protocol error for %s", async (_, event) => {
    expect((await read(event, end())).failure.kind).toBe("protocol");
  });
});
