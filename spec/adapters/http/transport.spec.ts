import { setTimeout as sleep } from "node:timers/promises";
import { createGzip } from "node:zlib";
import { ofType, textOf } from "rx-assistant";
import { failure, rateLimit, stall, text } from "rx-assistant/testing";
import { firstValueFrom } from "rxjs";
import { Agent } from "undici";
import { watch } from "../../support/building.js";
import { framed, lawfulResult, serve, vendorEvents } from "../../support/serving.js";

const api = "anthropic-messages";
const MIB = 1024 * 1024;

/** Waits until `read` has stopped changing. */
async function settled(read) {
  for (let last; last !== (last = read());) await sleep(200);
  return read();
}

describe.each([
  ["undici", {}],
  ["fetch", { fetch: (url, init) => fetch(url, init) }],
])("over %s", (_name, transport) => {
  const start = (...responses) => serve(api, responses, transport);

  it("names a refused connection", async () => {
    const server = await start();
    await server.close();
    expect(await lawfulResult(server.call())).toMatchObject({
      errorMessage: expect.stringContaining("ECONNREFUSED"),
      failure: { kind: "network", retryable: true },
    });
  });

  it("reuses its connection", async () => {
    const server = await start("a", "b", "c");
    for (let count = 0; count < 3; count++)
      await server
        .call()
        .result()
        .then(() => sleep(50));
    expect(server.connections).toBe(1);
  });

  it("follows no redirect, and names it", async () => {
    const elsewhere = await start("stolen");
    const server = await start({ status: 307, headers: { location: `${elsewhere.url}/v1/messages` }, body: "" });
    expect((await lawfulResult(server.call())).errorMessage).toContain(`307, a redirect to ${elsewhere.url}`);
    expect(elsewhere.connections).toBe(0);
  });

  it("times out before the headers, hangs up, and does not try again", async () => {
    const server = await start(stall());
    expect((await lawfulResult(server.call({ idleTimeoutMs: 300, maxRetries: 2 }))).failure.kind).toBe("timeout");
    await server.requests[0].closed;
    expect(server.requests).toHaveLength(1);
  });

  it("takes keep-alives for signs of life", async () => {
    const body = [...Array(20).fill(":\n"), framed(api, vendorEvents(api, "Hi"))];
    const server = await start({ body, intervalMs: 50 });
    expect(textOf(await server.call({ idleTimeoutMs: 500 }).result())).toBe("Hi");
  });

  it("gives a status whose body never ends", async () => {
    const server = await start({ status: 502, body: "<h1>Bad <b>Gateway</b></h1>", ending: "stall" });
    expect((await lawfulResult(server.call())).errorMessage).toBe("HTTP 502: Bad Gateway");
  });

  it("names a page that never ends", async () => {
    const server = await start({ headers: { "content-type": "text/html" }, body: "<h1>Sign in</h1>", ending: "stall" });
    expect((await lawfulResult(server.call())).errorMessage).toContain("text/html: Sign in");
  });

  it("reads a stream that is labelled as a page", async () => {
    const body = framed(api, vendorEvents(api, "Hi"));
    const server = await start({ headers: { "content-type": "text/html" }, body });
    expect(textOf(await lawfulResult(server.call()))).toBe("Hi");
  });

  it("refuses a line that never ends", async () => {
    const server = await start({ body: ["data: ", ...Array(100).fill("é".repeat(MIB / 2))] });
    expect((await lawfulResult(server.call())).errorMessage).toContain("too large");
    await server.requests[0].closed;
    expect(server.requests[0].bytesSent).toBeLessThan(40 * MIB);
  });

  describe("aborting", () => {
    it("while awaiting headers ends at once and hangs up", async () => {
      const controller = new AbortController();
      const server = await start(() => (controller.abort(), stall()));
      expect((await lawfulResult(server.call({ signal: controller.signal }))).stopReason).toBe("aborted");
      await server.requests[0].closed;
    });

    it("while a key is awaited sends nothing", async () => {
      const controller = new AbortController();
      const server = await start("Hi");
      const apiKey = async () => (controller.abort(), "late-key");
      expect((await lawfulResult(server.call({ signal: controller.signal, apiKey }))).stopReason).toBe("aborted");
      await sleep(100);
      expect(server.connections).toBe(0);
    });

    it("by unsubscribing hangs up, and keeps the content", async () => {
      const server = await start(stall("Hel"));
      const answer = server.call();
      await firstValueFrom(answer.pipe(ofType("text_delta")));
      await server.requests[0].closed;
      expect(await answer.result()).toMatchObject({ stopReason: "aborted", content: [{ text: "Hel" }] });
    });

    it("overrides a pause", async () => {
      const controller = new AbortController();
      const server = await start(stall("Hel"));
      const whenReady = () => new Promise(() => setTimeout(() => controller.abort()));
      expect((await server.call({ signal: controller.signal, whenReady }).result()).stopReason).toBe("aborted");
      await server.requests[0].closed;
    });
  });

  describe("backpressure", () => {
    const long = text(...Array(2048).fill("x".repeat(16 * 1024)));

    it("stops reading for a paused for await, loses nothing, and does not count the pause as idle", async () => {
      const server = await start(long);
      let [length, sentWhilePaused] = [0, undefined];
      for await (const { delta = "" } of server.call({ idleTimeoutMs: 1000 })) {
        sentWhilePaused ??= await sleep(1300).then(() => settled(() => server.requests[0].bytesSent));
        length += delta.length;
      }
      expect(sentWhilePaused).toBeLessThan(12 * MIB);
      expect(length).toBe(32 * MIB);
    });

    it("holds a compressed body too", async () => {
      const gzip = createGzip({ level: 1 }).end(framed(api, vendorEvents(api, long)));
      const server = await start({ body: gzip, headers: { "content-encoding": "gzip" } });
      let open;
      let gate = new Promise((resolve) => (open = resolve));
      const answer = server.call({ whenReady: () => (seen.events.length > 3 ? gate : undefined) });
      const seen = watch(answer);
      await firstValueFrom(answer.pipe(ofType("text_delta")));
      expect(await settled(() => seen.events.length)).toBeLessThan(100);
      open((gate = undefined));
      expect(textOf(await answer.result())).toHaveLength(32 * MIB);
    });

    it("delivers what came during a pause before a fault that came after it", async () => {
      const server = await start(failure("network", { content: "Hel" }));
      const message = await lawfulResult(server.call({ whenReady: () => sleep(100) }));
      expect(message).toMatchObject({ failure: { kind: "network" }, content: [{ text: "Hel" }] });
    });

    it("gives a value when whenReady rejects", async () => {
      const server = await start("Hi");
      const message = await lawfulResult(server.call({ whenReady: () => Promise.reject(new Error("EPIPE")) }));
      expect(message).toMatchObject({ stopReason: "error", errorMessage: "EPIPE" });
    });
  });
});

describe("retrying", () => {
  it("waits as long as Retry-After asks, with a fresh key and the same body", async () => {
    const times = [];
    const server = await serve(api, ({ index }) => (times.push(Date.now()), index === 0 ? rateLimit(700) : "Hi"));
    const [onPayload, apiKey] = [jest.fn(), async () => `key-number-${times.length}`];
    expect(textOf(await lawfulResult(server.call({ maxRetries: 1, apiKey, onPayload })))).toBe("Hi");
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(695);
    expect(server.requests.map(({ headers }) => headers["x-api-key"])).toEqual(["key-number-0", "key-number-1"]);
    expect(onPayload).toHaveBeenCalledTimes(1);
  });

  it.each([
    ["server", 3],
    ["network", 3],
    ["auth", 1],
  ])("makes as many attempts as a %s failure deserves", async (kind, attempts) => {
    const server = await serve(api, () => failure(kind));
    expect((await lawfulResult(server.call({ maxRetries: undefined }))).failure.kind).toBe(kind);
    expect(server.requests).toHaveLength(attempts);
  });

  it("ends at once when aborted during the wait", async () => {
    const controller = new AbortController();
    const server = await serve(api, [rateLimit(50_000)]);
    const onResponse = () => void setTimeout(() => controller.abort(), 100);
    const message = await server.call({ maxRetries: 2, signal: controller.signal, onResponse }).result();
    expect([message.stopReason, server.requests.length]).toEqual(["aborted", 1]);
  });
});

describe("a request that follows a response at once", () => {
  const whole = framed(api, vendorEvents(api, "Hi"));

  it("uses the same connection", async () => {
    const server = await serve(api, () => ({ body: whole }));
    for (let count = 0; count < 5; count++) await server.call().result();
    expect(server.connections).toBe(1);
  });

  it("does not wait for a connection that the server leaves open", async () => {
    const server = await serve(api, [{ body: whole, ending: "stall" }, "Again"]);
    await server.call().result();
    expect(textOf(await server.call().result())).toBe("Again");
  });

  it("is not sent if it is aborted while it waits its turn", async () => {
    const server = await serve(api, [{ body: whole, ending: "stall" }, "Again"]);
    await server.call().result();
    const controller = new AbortController();
    setImmediate(() => controller.abort());
    expect((await server.call({ signal: controller.signal }).result()).stopReason).toBe("aborted");
    await server.requests[0].closed;
    expect(server.requests).toHaveLength(1);
  });
});

it("sends through a given dispatcher", async () => {
  const server = await serve(api, ["Hi"]);
  const dispatcher = new Agent();
  const connected = jest.fn();
  await server.call({ dispatcher: dispatcher.on("connect", connected) }).result();
  expect(connected).toHaveBeenCalledTimes(1);
  await dispatcher.close();
});
