/** @jest-environment jsdom */
const rx = require("rx-assistant");

require("./kitTests.cjs")({ it, expect }, require("rxjs"), rx, require("rx-assistant/testing"));

describe("a real request", () => {
  const context = { messages: [{ role: "user", content: "Hi" }] };
  let server;
  beforeEach(async () => {
    server = await require("rx-assistant/testing/server").startLoopback({ responses: () => "Hello" });
  });
  afterEach(() => server.close());

  it("is an error value, since jsdom has no fetch", async () => {
    expect((await rx.stream(server.model(), context, { maxRetries: 0 }).result()).errorMessage).toMatch(/fetch/);
  });

  it("streams through a lazily loaded provider once it has the globals that a browser has", async () => {
    const { TextDecoder, TextEncoder } = require("node:util");
    Object.assign(globalThis, { TextDecoder, TextEncoder });
    const realFetch = require("node:vm").runInThisContext("fetch");
    // Node's fetch does not take jsdom's AbortSignal.
    const fetch = (url, { signal: _signal, ...init }) => realFetch(url, init);
    const message = await rx.stream(server.model(), context, { fetch }).result();
    expect([message.errorMessage, rx.textOf(message)]).toEqual([undefined, "Hello"]);
  });
});
