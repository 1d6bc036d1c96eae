import { textOf, toAgentEvents, throttleRender, toolCallsOf, toSessionEvents } from "rx-assistant";
import { cutAfter, failure, overflow, rateLimit, stall, text, toolCall } from "rx-assistant/testing";
import { LOOPBACK_APIS } from "rx-assistant/testing/server";
import { lastValueFrom, toArray } from "rxjs";
import { framed, KEY, lawfulResult, serve, vendorEvents } from "../../support/serving.js";

const STOP_REASON = /"(finish_reason|finishReason|stop_reason|stopReason)":"|response\.completed/;

describe.each(LOOPBACK_APIS)("%s gives one error value", (api) => {
  const events = vendorEvents(api, text("Hel", "lo"));
  const upTo = (delta) =>
    events.slice(0, events.findIndex((event) => JSON.stringify(event).includes(`"${delta}"`)) + 1);
  const resultOf = async (response, options) => lawfulResult((await serve(api, [response])).call(options));
  const failed = (kind, retryable, words, details) => ({
    stopReason: "error",
    errorMessage: expect.stringMatching(words),
    failure: { kind, retryable, ...details },
  });

  it("for a clean end after any event before the stop reason", async () => {
    const count = events.findIndex((event) => STOP_REASON.test(JSON.stringify(event)));
    for (let length = 1; length <= count; length++) {
      expect(await resultOf({ events: events.slice(0, length) })).toMatchObject(failed("network", true, /ended early/));
    }
    expect(textOf(await resultOf({ events: upTo("Hel") }))).toBe("Hel");
  });

  it.each([
    ["end", /ended early/],
    ["cut", /connection to 127.0.0.1:\d+ failed: .*closed/],
  ])("for an %s in the middle of an event", async (ending, words) => {
    const message = await resultOf({ body: framed(api, upTo("lo")).subarray(0, -9), ending });
    expect(message).toMatchObject({ ...failed("network", true, words), content: [{ text: "Hel" }] });
  });

  it("for an empty response", async () => {
    expect(await resultOf({ body: "" })).toMatchObject(failed("network", true, /empty/));
  });

  it.each([
    ["text/html", "<html><title>Sign in to the Wi-Fi</title></html>", /text\/html: Sign in to the Wi-Fi/],
    ["application/json", '{"status":"ok"}', /application\/json: .*"ok"/],
  ])("for a 200 with %s that is no answer", async (type, body, words) => {
    expect(await resultOf({ body, headers: { "content-type": type } })).toMatchObject(failed("protocol", false, words));
  });

  it("for a 200 whose body is an error", async () => {
    const response = {
      body: '{"error":{"code":503,"message":"Try later"}}',
      headers: { "content-type": "application/json" },
    };
    expect(await resultOf(response)).toMatchObject(failed("overloaded", true, /Try later/));
  });

  it.each([
    ["invalid_request", false, 400],
    ["auth", false, 401],
    ["rate_limit", true, 429],
    ["server", true, 500],
    ["overloaded", true, 529],
  ])("for a refusal that means %s", async (kind, retryable, status) => {
    const message = await resultOf(failure(kind, { status, errorMessage: "Its own words" }));
    expect(message).toMatchObject(failed(kind, retryable, new RegExp(`${status}.*Its own words`), { status }));
  });

  it("for an overflow, a spent quota and a long wait, without retrying", async () => {
    const options = { maxRetries: 2 };
    expect((await resultOf(overflow(), options)).failure).toMatchObject({ kind: "context_overflow", retryable: false });
    expect((await resultOf(failure("quota"), options)).failure).toMatchObject({ kind: "quota", retryable: false });
    expect((await resultOf(rateLimit(2e8), options)).failure).toMatchObject({ kind: "rate_limit", retryAfterMs: 2e8 });
  });

  it.each(["overloaded", "rate_limit", "server"])("when the provider gives up in mid-stream: %s", async (kind) => {
    const message = await resultOf(failure(kind, { content: "Hel", errorMessage: "Its own words" }), { maxRetries: 2 });
    expect(message).toMatchObject({ ...failed(kind, true, /Its own words/), content: [{ text: "Hel" }] });
  });

  it("for a content filter", async () => {
    const message = await resultOf(failure("content_filter", { content: "Hel" }));
    expect(message).toMatchObject({
      ...failed("content_filter", false, /filter|refus|safety/i),
      content: [{ text: "Hel" }],
    });
  });

  it("for a corrupt event, though the rest is fine, and hangs up", async () => {
    const server = await serve(api, [{ events: events.toSpliced(upTo("Hel").length, 0, "{oops"), ending: "stall" }]);
    const message = await lawfulResult(server.call());
    expect(message).toMatchObject({ ...failed("protocol", false, /not valid JSON/), content: [{ text: "Hel" }] });
    await server.requests[0].closed;
  });

  it("for a stall in the body", async () => {
    const message = await resultOf(stall("Hel"), { idleTimeoutMs: 300 });
    expect(message).toMatchObject({ ...failed("timeout", true, /timed out/), content: [{ text: "Hel" }] });
  });

  it("through all three operators", async () => {
    const server = await serve(api, [cutAfter(1, text("Hel", "lo"))]);
    const all = await lastValueFrom(
      server.call().pipe(toAgentEvents(), toSessionEvents(), throttleRender(), toArray()),
    );
    expect(all.filter(({ type }) => type === "message_end")).toMatchObject([
      { message: { stopReason: "error", content: [{ text: "Hel" }] } },
    ]);
    expect(all.at(-1).type).toBe("agent_settled");
  });

  it("without the key, wherever the provider echoes it", async () => {
    for (const content of [undefined, "Hel"]) {
      const message = await resultOf(failure("server", { content, errorMessage: `Bad key ${KEY}.` }));
      expect(message.errorMessage).toContain("Bad key [redacted].");
    }
  });

  it.each([
    ["cut by the token limit", { content: toolCall("f", '{"path":"/tm'), stopReason: "length" }],
    ["not JSON", toolCall("f", "{path: 1}")],
  ])("or an unrunnable call, for arguments that are %s", async (_name, response) => {
    const message = await resultOf(response);
    expect(toolCallsOf(message).filter((call) => !call.argumentsError)).toEqual([]);
    expect(message.stopReason).not.toBe("stop");
  });
});

it.each([
  ["behind JSON escapes", { body: `{"note":"${KEY.replaceAll("-", "\\u002d")}"}` }],
  ["in JSON that is cut short", { status: 401, body: `{"error":"${KEY.replaceAll("-", "\\u002d")}` }],
  ["behind HTML entities", { status: 401, body: `<p>${KEY.replaceAll("-", "&#45;")}</p>` }],
  ["in a URL", { status: 401, body: `/login?key=${KEY.replaceAll("-", "%2D")}` }],
  ["as a stop reason", { events: [{ choices: [{ delta: {}, finish_reason: KEY }] }] }],
])("hides a key that is echoed %s", async (_name, response) => {
  const message = await (await serve("openai-completions", [response])).call().result();
  expect(message.errorMessage).toContain("[redacted]");
  expect(JSON.stringify(message)).not.toContain(KEY);
});

describe.each(LOOPBACK_APIS.filter((api) => api !== "bedrock-converse-stream"))("%s keeps the last words", (api) => {
  const events = vendorEvents(api, text("Hel", "lo"));
  const opening = framed(
    api,
    events.slice(
      0,
      events.findIndex((event) => JSON.stringify(event).includes('"lo"')),
    ),
  );

  it.each([
    ['data: {"code":503,"message":"No workers"}\n\n', "overloaded"],
    ['data: {"type":"error","code":429,"message":"No workers"}\n\n', "rate_limit"],
    ['error: {"code":400,"message":"No workers"}\n\ndata: [DONE]\n\n', "invalid_request"],
    ['data: {"detail":"No workers"}\n\ndata: [DONE]\n\n', "network"],
  ])("of a server that ends with %j", async (ending, kind) => {
    const message = await lawfulResult((await serve(api, [{ body: [opening, ending] }])).call());
    expect(message).toMatchObject({ errorMessage: expect.stringContaining("No workers"), failure: { kind } });
    expect(textOf(message)).toBe("Hel");
  });
});

it("names a page that opens with white space and never ends", async () => {
  const page = { headers: { "content-type": "text/html" }, body: "\ufeff\n <h1>Sign in</h1>", ending: "stall" };
  const message = await (await serve("openai-completions", [page])).call().result();
  expect(message.errorMessage).toContain("text/html: Sign in");
});

it("is not held after the stop reason by events that add nothing", async () => {
  const api = "openai-completions";
  const answer = framed(api, [{ choices: [{ delta: { content: "Hi" }, finish_reason: "stop" }] }]);
  const server = await serve(api, [
    { body: [answer, ...Array(600).fill('data: {"choices":[]}\n\n')], intervalMs: 100 },
  ]);
  expect((await lawfulResult(server.call())).stopReason).toBe("stop");
});

it("gives up on a response that never ends, though its events are small", async () => {
  const event = Buffer.from(`event: novel\ndata: ${"x".repeat(2 ** 20)}\n\n`);
  const fetch = async () => new Response(new ReadableStream({ pull: (controller) => controller.enqueue(event) }));
  const server = await serve("anthropic-messages", []);
  expect((await server.call({ fetch }).result()).errorMessage).toContain("too large: over 500 MiB");
}, 30_000);
