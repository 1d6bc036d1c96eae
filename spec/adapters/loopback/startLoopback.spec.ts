import { once } from "node:events";
import { request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { firstValueFrom, lastValueFrom, toArray } from "rxjs";
import { ofType, stream, textOf } from "rx-assistant";
import { cutAfter, failure, rateLimit, stall, thinking, toolCall, verifyProtocol } from "rx-assistant/testing";
import { LOOPBACK_APIS, startLoopback } from "rx-assistant/testing/server";

const context = { messages: [{ role: "user", content: "Hi there" }] };
const options = { apiKey: "made-up-key", maxRetries: 0 };
let server;

const serve = async (responses, settings?) => (server = await startLoopback({ responses, ...settings }));
const post = (path, body, init?) => fetch(server.url + path, { method: "POST", body, ...init });
afterEach(() => server.close());

describe.each(LOOPBACK_APIS)("the loopback server, as %s", (api) => {
  const ask = () => stream(server.model(api, { id: "a:b" }), context, options);
  async function resultOf(response) {
    await serve([response]);
    const last = (await lastValueFrom(ask().pipe(verifyProtocol(), toArray()))).at(-1);
    return last.message ?? last.error;
  }

  it("streams thinking, text, calls and usage, and captures the request", async () => {
    const usage = { input: 11, output: 7, cacheRead: 5 };
    const message = await resultOf({ content: [thinking("Hm, hm"), "Hello 😀", toolCall("add", { a: 1 })], usage });
    expect(message).toMatchObject({
      stopReason: "toolUse",
      usage,
      content: [{ thinking: "Hm, hm" }, { text: "Hello 😀" }, { name: "add", arguments: { a: 1 } }],
    });
    await server.requests[0].closed;
    expect(server.requests).toMatchObject([{ api, modelId: "a:b", method: "POST", prompt: "Hi there", hungUp: false }]);
  });

  it("interleaves calls", async () => {
    const content = [toolCall("a", { first: 1 }), toolCall("b", { second: 2 })];
    const message = await resultOf({ content, interleave: true });
    expect(message.content).toMatchObject([{ arguments: { first: 1 } }, { arguments: { second: 2 } }]);
  });

  it("stops for length", async () => {
    expect((await resultOf({ content: "Hello", stopReason: "length" })).stopReason).toBe("length");
  });

  const KINDS =
    "rate_limit overloaded server network timeout auth quota context_overflow invalid_request content_filter protocol";
  it.each(KINDS.split(" "))("fails with %s, before the stream and within it", async (kind) => {
    await serve([failure(kind), failure(kind, { content: "Hello" })]);
    expect((await ask().result()).failure.kind).toBe(kind);
    const message = await ask().result();
    expect([message.failure.kind, textOf(message)]).toEqual([kind, "Hello"]);
  });

  it("sends the delay of a rate limit", async () => {
    expect((await resultOf(rateLimit(1500))).failure).toMatchObject({ status: 429, retryAfterMs: 1500 });
  });

  it("cuts the connection after exactly the scripted deltas", async () => {
    expect(textOf(await resultOf(cutAfter(2, "Hello, world")))).toBe("Hello, w");
    await server.requests[0].closed;
    expect(server.requests[0].hungUp).toBe(false);
  });

  it("stalls, and tells when the client hangs up", async () => {
    await serve([stall("Hello")]);
    await firstValueFrom(ask().pipe(ofType("text_delta")));
    await server.requests[0].closed;
    expect(server.requests[0].hungUp).toBe(true);
  });
});

describe("the loopback server", () => {
  const ask = () => stream(server.model(), context, options).result();

  it("answers any number of requests from a function, and counts connections", async () => {
    await serve(async ({ index, prompt }) => `${index} ${prompt}`);
    expect(server.connections).toBe(0);
    expect([textOf(await ask()), textOf(await ask())]).toEqual(["0 Hi there", "1 Hi there"]);
    expect(server.connections).toBeGreaterThan(0);
  });

  it("reports the end of its script, and mistakes in it, as errors that are not retried", async () => {
    await serve([{ text: "Hi" }]);
    expect(await ask()).toMatchObject({ errorMessage: expect.stringContaining("A scripted response is") });
    expect(await ask()).toMatchObject({
      errorMessage: expect.stringContaining("run out"),
      failure: { retryable: false },
    });
  });

  it("refuses what the vendor would, unless told otherwise", async () => {
    const body = JSON.stringify({
      model: "m",
      max_tokens: 9,
      messages: [{ role: "user", content: [{ type: "text", text: "" }] }],
    });
    await serve(() => "Hi");
    const refused = await post("/v1/messages", body);
    expect([refused.status, (await refused.json()).error.message]).toEqual([400, server.requests[0].refusal]);
    expect((await post("/v1/messages", "{")).status).toBe(400);
    await server.close();
    await serve(() => "Hi", { check: false });
    expect((await post("/v1/messages", body)).status).toBe(200);
  });

  it("survives a script that fails after its client has left", async () => {
    const controller = new AbortController();
    const failLate = async ({ closed }) => {
      controller.abort();
      await closed;
      throw new Error("Too late.");
    };
    await serve([failLate, "Hi"]);
    await stream(server.model(), context, { ...options, signal: controller.signal }).result();
    await server.requests[0].closed;
    expect(textOf(await ask())).toBe("Hi");
  });

  it("answers 404 to other paths, and keeps its script for later", async () => {
    await serve(["Hi"]);
    expect((await fetch(`${server.url}/favicon.ico`)).status).toBe(404);
    expect(textOf(await ask())).toBe("Hi");
  });

  it("sends raw bodies, vendor events and handled responses", async () => {
    async function* body() {
      yield "a";
      yield Uint8Array.of(98);
    }
    const raw = { status: 418, headers: { "Content-Type": "text/plain" }, body: body() };
    await serve([raw, { events: [{ type: "ping" }, "[DONE]"] }, { handle: (response) => response.end("c") }], {
      check: false,
    });
    const first = await post("/v1/messages");
    expect([first.status, first.headers.get("content-type"), await first.text()]).toEqual([418, "text/plain", "ab"]);
    expect(await (await post("/v1/messages")).text()).toBe('event: ping\ndata: {"type":"ping"}\n\ndata: [DONE]\n\n');
    expect(await (await post("/v1/messages")).text()).toBe("c");
  });

  it("takes no more of a body than the client reads", async () => {
    let released = false;
    function* body() {
      try {
        for (let count = 0; count < 1600; count++) yield "x".repeat(65_536);
      } finally {
        released = true;
      }
    }
    await serve([{ body: body() }], { check: false });
    const client = request(`${server.url}/v1/messages`, { method: "POST", agent: false }).end();
    await once(client, "response");
    await setTimeout(200);
    expect(server.requests[0].bytesSent).toBeLessThan(32 * 1024 * 1024);
    client.destroy();
    await server.requests[0].closed;
    await setTimeout(0);
    expect(released).toBe(true);
  });

  it("lets a page call it only when asked to", async () => {
    const preflight = { method: "OPTIONS", headers: { "access-control-request-headers": "authorization" } };
    await serve([]);
    expect((await post("/v1/messages", null, preflight)).headers.has("access-control-allow-origin")).toBe(false);
    await server.close();
    await serve([], { cors: "http://localhost:4200" });
    expect(Object.fromEntries((await post("/v1/messages", null, preflight)).headers)).toMatchObject({
      "access-control-allow-origin": "http://localhost:4200",
      "access-control-allow-headers": "authorization",
    });
  });
});
