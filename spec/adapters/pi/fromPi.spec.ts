import { lastValueFrom, take, toArray } from "rxjs";
import { z } from "zod";
import { fromPi } from "../../../adapters/pi/fromPi.js";
import { NO_USAGE } from "../../../lib/usage.js";

const model = { id: "m", api: "test", provider: "test", baseUrl: "http://127.0.0.1" };
const context = { messages: [{ role: "user", content: "Hi" }] };
const allEvents = (stream) => lastValueFrom(stream.pipe(toArray()));

/** Like Pi at its furthest ahead: every event carries the one message, already finished. */
function pi(content, events, fields = {}) {
  const partial = { role: "assistant", content, usage: NO_USAGE, ...fields };
  return jest.fn(async function* () {
    for (const [type, contentIndex, delta] of [["start"], ...events]) {
      yield {
        type,
        contentIndex,
        delta,
        partial,
        message: partial,
        error: partial,
        reason: fields.stopReason ?? "stop",
      };
    }
  });
}
const failing = (errorMessage) => pi([], [["error"]], { stopReason: "error", errorMessage });
const stalling = () =>
  jest.fn(async function* (...args) {
    yield* pi([{ type: "text", text: "Hi" }], [["text_delta", 0, "Hi"]])(...args);
    await new Promise(() => {});
  });

describe("fromPi", () => {
  it("gives each event the content up to itself, without Pi's parser state", async () => {
    const content = [
      { type: "thinking", thinking: "Hmm", thinkingSignature: "sig", index: 0 },
      { type: "toolCall", id: "c", name: "add", arguments: { a: "xy" }, partialJson: '{"a":"xy"}' },
    ];
    const source = pi(content, [
      ["thinking_start", 0],
      ["thinking_delta", 0, "Hm"],
      ["thinking_end", 0],
      ["toolcall_start", 1],
      ["toolcall_delta", 1, '{"a":"x'],
      ["toolcall_delta", 1, 'y"}'],
      ["toolcall_end", 1],
      ["done"],
    ]);
    const events = await allEvents(fromPi(source)(model, context));

    expect(events.slice(1, 5).map(({ partial }) => partial.content)).toEqual([
      [{ type: "thinking", thinking: "" }],
      [{ type: "thinking", thinking: "Hm" }],
      [{ type: "thinking", thinking: "Hmm" }],
      [{ type: "thinking", thinking: "Hmm", thinkingSignature: "sig" }],
    ]);
    expect(events[6].partial.content[1].arguments).toEqual({ a: "x" });
    expect(events.at(-1).message.content[1]).toEqual({
      type: "toolCall",
      id: "c",
      name: "add",
      arguments: { a: "xy" },
    });
  });

  it("emits blocks that had no events, and keeps fields of Pi's own", async () => {
    const content = [
      { type: "text", text: "Hi" },
      { type: "toolCall", id: "c", name: "add", arguments: { a: 1 }, namespace: "math" },
    ];
    const message = await fromPi(pi(content, [["done"]], { endTurn: false }))(model, context).result();

    expect(message).toMatchObject({ content, endTurn: false, stopReason: "toolUse" });
  });

  it("refuses arguments that Pi only salvaged", async () => {
    const call = { type: "toolCall", id: "c", name: "rm", arguments: { path: "/tm" } };
    const source = pi([call], [["toolcall_delta", 0, '{"path":"/tm'], ["toolcall_end", 0], ["done"]]);

    expect((await fromPi(source)(model, context).result()).content[0].argumentsError).toMatch(/not valid JSON/);
  });

  it("calls Pi once, when first consumed, with a whole model, JSON Schema and a resolved key", async () => {
    const source = pi([], [["done"]]);
    const tools = [{ name: "add", description: "", parameters: z.object({ a: z.number() }) }];
    const stream = fromPi(source)(model, { ...context, tools }, { apiKey: async () => "key", reasoning: "off" });
    expect(source).not.toHaveBeenCalled();
    await Promise.all([allEvents(stream), stream.result()]);

    expect(source).toHaveBeenCalledTimes(1);
    const [piModel, piContext, options] = source.mock.calls[0];
    expect(piModel).toMatchObject({ name: "m", input: ["text", "image"], cost: { input: 0 }, maxTokens: 8192 });
    expect(piContext.tools[0].parameters).toMatchObject({ type: "object", required: ["a"] });
    expect(options).toMatchObject({ apiKey: "key", reasoning: undefined, signal: { aborted: false } });
  });

  it.each([
    ['429 {"error":{"message":"Slow down"}}', { kind: "rate_limit", retryable: true, status: 429 }],
    ["OpenAI API error (503): busy", { kind: "overloaded", retryable: true, status: 503 }],
    ["400: prompt is too long", { kind: "context_overflow", retryable: false, status: 400 }],
    ['{"error":{"code":401,"message":"No"}}', { kind: "auth", retryable: false, status: 401 }],
    ["Connection error.", { kind: "network", retryable: true }],
  ])("classifies %s", async (errorMessage, failure) => {
    expect(await fromPi(failing(errorMessage))(model, context).result()).toMatchObject({ errorMessage, failure });
  });

  it("keeps the key out of a failure", async () => {
    const { errorMessage } = await fromPi(failing("401 Bad key sk-made-up"))(model, context, {
      apiKey: "sk-made-up",
    }).result();

    expect(errorMessage).toBe("401 Bad key [redacted]");
  });

  it("turns a throw, an early end and an option that Pi lacks into values", async () => {
    const throwing = () => {
      throw new Error("No API key for provider: test");
    };
    const kindOf = async (source, options) => (await fromPi(source)(model, context, options).result()).failure.kind;

    expect(await kindOf(throwing)).toBe("auth");
    expect(await kindOf(pi([], []))).toBe("protocol");
    expect(await kindOf(pi([], []), { responseFormat: { type: "object" } })).toBe("invalid_request");
  });

  it("aborts Pi's signal when the last subscriber leaves", async () => {
    const source = stalling();
    const stream = fromPi(source)(model, context);
    await allEvents(stream.pipe(take(3)));

    expect(source.mock.calls[0][2].signal.aborted).toBe(true);
    expect(await stream.result()).toMatchObject({ stopReason: "aborted", content: [{ text: "Hi" }] });
  });

  it("ends a stall, and hangs up", async () => {
    const source = stalling();

    expect((await fromPi(source)(model, context, { idleTimeoutMs: 20 }).result()).failure.kind).toBe("timeout");
    expect(source.mock.calls[0][2].signal.aborted).toBe(true);
  });
});
