import { lastValueFrom, toArray } from "rxjs";
import { FailureError, textOf } from "rx-assistant";
import { createFaux, cutAfter, failure, marbleValues, matchers, overflow, rateLimit } from "rx-assistant/testing";
import { runMarbles, stall, text, thinking, toolCall, verifyProtocol } from "rx-assistant/testing";

expect.extend(matchers);

const context = { messages: [{ role: "user", content: "Hi there" }] };
const ask = (faux, options?) => faux.streamFn(faux.model, context, options);
const play = (response, options?) => ask(createFaux({ responses: [response], ...options }));
const collect = (source) => lastValueFrom(source.pipe(verifyProtocol(), toArray()));

describe("createFaux", () => {
  it.each([
    ["a string", "Hello you", "s[www]d"],
    ["an empty string", "", "s[]d"],
    ["blocks", [thinking("Hm"), { type: "text", text: "Hi" }, toolCall("add", { a: 1 })], "s{h}[w]<jj>d"],
    ["one block", text("a", "b", "c"), "s[www]d"],
    ["interleaved blocks", { content: [thinking("12345678"), "1234"], interleave: true }, "s{[hwh]}d"],
    ["a failure before start", rateLimit(), "e"],
    ["an Error", new Error("boom"), "e"],
    ["a cut", cutAfter(2, "Hello, world"), "s[wwe"],
    ["a cut before any delta", cutAfter(0, "Hello"), "se"],
    ["a failure after content", failure("overloaded", { content: ["Hi", "you"] }), "s[w][we"],
    ["a Promise", async () => "Hi", "s[w]d"],
  ])("plays %s", async (_name, response, diagram) => {
    expect(await collect(play(response))).toMatchDiagram(diagram);
  });

  it("is synchronous unless it is paced", () => {
    runMarbles(({ expectObservable }) => {
      expectObservable(play("Hello")).toBe("(s[ww]d|)");
      expectObservable(play("Hello", { intervalMs: 2, delayMs: 3 })).toBe("---s-[-w-w-]-(d|)");
      expectObservable(play({ content: "Hello", intervalMs: 1, chunkSize: 9 }, { intervalMs: 2 })).toBe("s[w](d|)");
    });
  });

  it("captures the messages as they were, though the caller appends to them", async () => {
    const { model, streamFn, requests } = createFaux({ responses: ["Hello"] });
    const messages = [...context.messages];
    messages.push(await streamFn(model, { messages }).result());
    expect(requests[0].context).toEqual(context);
  });

  it("counts the input of each request, whether its history has grown, changed or shrunk", async () => {
    const { model, streamFn } = createFaux({ responses: () => "Hello" });
    const [a, b, c] = [4, 40, 400].map((length) => ({ role: "user", content: "x".repeat(length) }));
    const inputs = [];
    for (const messages of [[a], [a, b, c], [a, a, c], [a, a], [], [c]]) {
      inputs.push((await streamFn(model, { messages }).result()).usage.input);
    }
    expect(inputs).toEqual([1, 111, 102, 2, 0, 100]);
  });

  it("names a block that is not one", async () => {
    expect((await play([null]).result()).errorMessage).toContain("block 0 is not text");
  });

  it("keeps the stack flat, and never splits a character", async () => {
    const events = await collect(play("a😀".repeat(10_000), { chunkSize: 1 }));
    expect(events.filter(({ delta }) => delta?.isWellFormed())).toHaveLength(20_000);
  });

  it("gives the same messages on every run, with call ids counted across responses", async () => {
    const run = async () => {
      const faux = createFaux({ responses: () => [toolCall("a"), toolCall("b")] });
      return [await ask(faux).result(), await ask(faux).result()];
    };
    const messages = await run();
    expect(messages.flatMap(({ content }) => content.map(({ id }) => id))).toEqual([
      "call_1",
      "call_2",
      "call_3",
      "call_4",
    ]);
    expect(messages.map(({ timestamp }) => timestamp)).toEqual([0, 0]);
    expect(await run()).toEqual(messages);
  });

  it("plays a message that it made", async () => {
    for (const response of [[thinking("Hm", "sig"), toolCall("a", { b: 1 })], rateLimit(5), toolCall("a", '{"b":')]) {
      const message = await play(response).result();
      expect(await play(message).result()).toMatchObject({ content: message.content, stopReason: message.stopReason });
    }
  });

  it("estimates usage, takes it from the script, and prices it", async () => {
    const model = { cost: { input: 1e6, output: 2e6, cacheRead: 0, cacheWrite: 0 } };
    expect((await play("Hello you", { model }).result()).usage).toMatchObject({
      input: 2,
      output: 3,
      cost: { total: 8 },
    });
    expect((await play({ content: "Hi", usage: { input: 50 } }).result()).usage).toMatchObject({
      input: 50,
      output: 1,
    });
  });

  it.each([
    [rateLimit(30), { kind: "rate_limit", retryable: true, status: 429, retryAfterMs: 30 }],
    [overflow(), { kind: "context_overflow", retryable: false, status: 400 }],
    [cutAfter(1, "Hello"), { kind: "network", retryable: true }],
    [new FailureError("auth", "No."), { kind: "auth", retryable: false, status: 401 }],
  ])("gives a scripted fault its failure %#", async (response, expected) => {
    expect((await play(response).result()).failure).toEqual(expected);
  });

  it("marks broken arguments, and stops for length", async () => {
    const message = await play({ content: toolCall("add", '{"a":'), stopReason: "length" }).result();
    expect(message).toMatchObject({ stopReason: "length", content: [{ argumentsError: expect.any(String) }] });
  });

  it.each([
    [{ responses: [] }, "run out of responses: it has 0, and this is request 1"],
    [{ responses: [{ text: "Hi" }] }, "A scripted response is"],
    [{ responses: () => undefined }, "A scripted response is"],
    [{ responses: [[{ type: "image" }]] }, "not text, thinking or a toolCall"],
    [{ responses: [[{ type: "text" }]] }, 'no "text" string'],
    [{ responses: [failure("slow")] }, '"slow" is not a kind of failure'],
    [{ responses: ["Hi"], chunkSize: 0 }, "chunkSize must be at least 1"],
    [{ responses: () => Promise.reject(new Error("boom")) }, "boom"],
    [{}, "responses must be an array or a function"],
  ])("reports a mistake in the script as an error value %#", async (options, problem) => {
    const faux = createFaux(options);
    expect((await ask(faux).result()).errorMessage).toContain(problem);
    expect(faux.requests[0].aborted).toBe(false);
  });

  it("stalls until the idle time-out, if there is one", () => {
    runMarbles(({ expectObservable }) => {
      const faux = createFaux({ responses: [stall("Hi"), stall("Hi"), stall()], intervalMs: 1 });
      const timedOut = marbleValues({ 1: { error: { failure: { kind: "timeout" } } } });
      expectObservable(ask(faux)).toBe("s[w");
      expectObservable(ask(faux, { idleTimeoutMs: 3 })).toBe("s[w--(1|)", timedOut);
      expectObservable(ask(faux, { idleTimeoutMs: 3 })).toBe("---(1|)", timedOut);
    });
  });

  it("captures a request when it starts, and tells whether it was cancelled", () => {
    const faux = createFaux({ responses: ({ prompt }) => prompt, intervalMs: 1 });
    const controller = new AbortController();
    runMarbles(({ cold, expectObservable }) => {
      ask(faux);
      expectObservable(ask(faux, { temperature: 1 })).toBe("s[ww](d|)");
      expectObservable(ask(faux), "-^--!").toBe("-s[w");
      expectObservable(ask(faux, { signal: controller.signal }), "--^").toBe("--s[(b|)");
      cold("----x").subscribe(() => controller.abort());
    });
    expect(faux.requests).toMatchObject([
      { index: 0, context, prompt: "Hi there", options: { temperature: 1 }, time: 0, aborted: false },
      { index: 1, time: 1, aborted: true },
      { index: 2, time: 2, aborted: true },
    ]);
  });

  it("waits for whenReady between events", async () => {
    const seen = [];
    let release;
    const pause = new Promise((resolve) => (release = resolve));
    const response = ask(createFaux({ responses: ["Hello"] }), {
      whenReady: () => (seen.length === 3 ? pause : undefined),
    });
    response.subscribe((event) => seen.push(event));
    await Promise.resolve();
    expect(seen).toMatchDiagram("s[w");
    release();
    expect(textOf(await response.result())).toBe("Hello");
  });
});
