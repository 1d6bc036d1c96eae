import fc from "fast-check";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { textOf } from "rx-assistant";
import { text, thinking, toolCall } from "rx-assistant/testing";
import { LOOPBACK_APIS } from "rx-assistant/testing/server";
import { chunkLengths, cut } from "../../support/chunking.js";
import { framed, lawfulResult, serve, vendorEvents } from "../../support/serving.js";

const reply = {
  content: [thinking("Hm…"), "Grüße, 世界 🎉\u2028", toolCall("a", { q: "é🎉" }, "id_a"), toolCall("b", {}, "id_b")],
  usage: { input: 11, output: 7, cacheRead: 3 },
};
const clean = {
  stopReason: "toolUse",
  usage: reply.usage,
  content: [{ thinking: "Hm…" }, { text: reply.content[1] }, { name: "a", arguments: { q: "é🎉" } }, { name: "b" }],
};

const usage = { input_tokens: 3, output_tokens: 2, prompt_tokens: 3, completion_tokens: 2, total_tokens: 5 };
const WHOLE_BODIES = {
  "anthropic-messages": {
    type: "message",
    content: [
      { type: "text", text: "Hi" },
      { type: "tool_use", id: "c", name: "f", input: { n: 1 } },
    ],
    stop_reason: "tool_use",
    usage: { input_tokens: 3, output_tokens: 2 },
  },
  "openai-responses": {
    object: "response",
    status: "completed",
    error: null,
    output: [
      { type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi" }] },
      { type: "function_call", call_id: "c", name: "f", arguments: '{"n":1}' },
    ],
    usage,
  },
  "openai-completions": {
    choices: [
      {
        message: { content: "Hi", tool_calls: [{ id: "c", function: { name: "f", arguments: '{"n":1}' } }] },
        finish_reason: "tool_calls",
      },
    ],
    usage,
  },
  "google-generative-ai": {
    candidates: [
      { content: { parts: [{ text: "Hi" }, { functionCall: { name: "f", args: { n: 1 } } }] }, finishReason: "STOP" },
    ],
    usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 2 },
  },
  "bedrock-converse-stream": {
    output: { message: { content: [{ text: "Hi" }, { toolUse: { toolUseId: "c", name: "f", input: { n: 1 } } }] } },
    stopReason: "tool_use",
    usage: { inputTokens: 3, outputTokens: 2 },
  },
};

describe.each(LOOPBACK_APIS)("%s gives the clean result", (api) => {
  const events = vendorEvents(api, reply);
  const tidy = framed(api, events);
  const resultOf = async (response, options) => lawfulResult((await serve(api, [response])).call(options));

  it("in any chunks", async () => {
    const server = await serve(api, []);
    const property = fc.asyncProperty(chunkLengths, async (lengths) => {
      const fetch = async () => new Response(ReadableStream.from(cut(tidy, lengths)));
      expect(await lawfulResult(server.call({ fetch }))).toMatchObject(clean);
    });
    await fc.assert(property, { seed: 3, numRuns: 15, examples: [[[1]]] });
  });

  it("when a surrogate pair is split between deltas", async () => {
    const call = { type: "toolCall", name: "f", deltas: ['{"q":"\ud83c', '\udf89"}'] };
    const { content } = await resultOf([text("a\ud83c", "\udf89b"), call]);
    expect(content).toMatchObject([{ text: "a🎉b" }, { arguments: { q: "🎉" } }]);
  });

  it("when calls interleave", async () => {
    const calls = [toolCall("a", { q: "first call" }), toolCall("b", { q: "second call" })];
    expect((await resultOf({ content: calls, interleave: true })).content).toMatchObject(
      calls.map(({ id, ...call }) => call),
    );
  });

  it.each([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
  ])("from a %s body", async (encoding, compress) => {
    expect(await resultOf({ body: compress(tidy), headers: { "content-encoding": encoding } })).toMatchObject(clean);
  });

  it("among events and fields that it does not know", async () => {
    const novel = api === "bedrock-converse-stream" ? { novel: { a: 1 } } : { type: "novel", novel: { a: 1 } };
    const extend = (event) =>
      typeof event === "string" || api.startsWith("bedrock") ? event : { ...event, novel: [1] };
    expect(await resultOf({ events: events.flatMap((event) => [novel, extend(event)]) })).toMatchObject(clean);
  });

  it("from one event of 2 MiB", async () => {
    const long = "é".repeat(1024 * 1024);
    expect(textOf(await resultOf(text(long))) === long).toBe(true);
  });

  it("when the socket is left open, and hangs up", async () => {
    const server = await serve(api, [{ events, ending: "stall" }]);
    expect(await lawfulResult(server.call())).toMatchObject(clean);
    await server.requests[0].closed;
    expect(server.requests[0].hungUp).toBe(true);
  });

  it("when the connection breaks after the last event", async () => {
    expect(await resultOf({ events, ending: "cut" })).toMatchObject(clean);
  });

  it("from a server that ignored the request to stream", async () => {
    const body = JSON.stringify(WHOLE_BODIES[api], null, 2);
    expect(await resultOf({ body, headers: { "content-type": "application/json" } })).toMatchObject({
      content: [{ text: "Hi" }, { name: "f", arguments: { n: 1 } }],
      stopReason: "toolUse",
      usage: { input: 3, output: 2 },
    });
  });

  it("when the token limit cuts the text", async () => {
    expect(await resultOf({ content: "Once up", stopReason: "length" })).toMatchObject({ stopReason: "length" });
  });

  if (api === "google-generative-ai") {
    it("when more follows a finish reason, and then a long pause", async () => {
      async function* body() {
        yield framed(api, vendorEvents(api, "One. "));
        await sleep(100);
        yield framed(api, vendorEvents(api, text("Two. ")).slice(0, 1));
        await sleep(1700);
        yield framed(api, vendorEvents(api, "Three."));
      }
      expect(await resultOf({ body: body() })).toMatchObject({
        stopReason: "stop",
        content: [{ text: "One. Two. Three." }],
      });
    });
  }

  it("from a response long enough for its events to be read by template", async () => {
    const long = 'Say "é" \\ 世界\n🎉. '.repeat(200);
    const content = [thinking(long), long, toolCall("f", { long })];
    expect((await resultOf({ content, chunkSize: 3 })).content).toMatchObject([
      { thinking: long },
      { text: long },
      { arguments: { long } },
    ]);
  });

  if (api === "bedrock-converse-stream") return;
  const sse = tidy.toString().replaceAll("\r\n", "\n");

  it.each([
    ["CRLF line ends", sse.replaceAll("\n", "\r\n")],
    ["CR line ends", sse.replaceAll("\n", "\r")],
    ["a BOM", `\ufeff${sse}`],
    ["comments and keep-alives", sse.replaceAll("\n\n", "\n: note\n\n\nretry: soon\nid: 1\n\ndata:\n\n")],
    ["plain text under another event name", sse.replaceAll("\n\n", "\n\nevent: heartbeat\ndata: alive\n\n")],
    ["no space after the colon", sse.replace(/^(data|event): /gm, "$1:")],
    ["data on several lines", sse.replace(/^data: \{/gm, "data: {\ndata: ")],
    ["no last blank line", sse.slice(0, -1)],
    ["no last line end", sse.slice(0, -2)],
    ["no [DONE]", sse.replace("data: [DONE]\n\n", "")],
  ])("with %s, whole and a byte at a time", async (_name, body) => {
    expect(await resultOf({ body })).toMatchObject(clean);
    const fetch = async () => new Response(ReadableStream.from(cut(Buffer.from(body), [1])));
    expect(await resultOf("unused", { fetch })).toMatchObject(clean);
  });

  it("from a CR stream whose socket is left open, with keep-alives", async () => {
    const body = [sse.replace("data: [DONE]\n\n", "").replaceAll("\n", "\r"), ...Array(1000).fill(":\r")];
    expect(await resultOf({ body, intervalMs: 50, ending: "stall" })).toMatchObject(clean);
  });

  it("from a stream that is labelled as JSON", async () => {
    expect(await resultOf({ body: sse, headers: { "content-type": "application/json" } })).toMatchObject(clean);
  });
});
