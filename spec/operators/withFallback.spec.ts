import { createFaux, cutAfter, failure, stall } from "../../adapters/testing/index.js";
import { withFallback } from "../../operators/withFallback.js";
import { withRetry } from "../../operators/withRetry.js";
import { marbles, record } from "../support/agent.js";

const modelOf = (id, provider = "first") => ({ id, provider, api: "faux", baseUrl: `${provider}:` });
const [a, b, c] = [modelOf("a"), modelOf("b"), modelOf("c", "second")];

function ask(responses, fallbacks, options = undefined, wrap = (streamFn) => streamFn) {
  const { streamFn, requests } = createFaux({ responses });
  const run = record(withFallback(wrap(streamFn), fallbacks)(a, { messages: [] }, options));
  return { ...run, requests, asked: () => requests.map(({ model }) => model.id).join("") };
}

describe("withFallback", () => {
  it("asks each model in turn, and shows only the one that answers", () => {
    const { events, asked, requests } = ask([failure("auth"), failure("server", { content: [] }), "Hi"], [b, c]);
    expect(asked()).toBe("abc");
    expect(events.filter(({ type }) => type === "start")).toMatchObject([{ partial: { model: "c" } }]);
    expect(events.at(-1)).toMatchObject({ type: "done", message: { model: "c" } });
    expect(requests.map(({ options }) => options.maxRetries)).toEqual([0, 0, 0]);
  });

  it("ends with the last failure, and does not ask the requested model twice", () => {
    const { events, asked } = ask([failure("server"), failure("quota")], [{ ...a }, b]);
    expect(asked()).toBe("ab");
    expect(events).toMatchObject([{ error: { model: "b", failure: { kind: "quota" } } }]);
  });

  it("stays with a model once a block has been seen", () => {
    const { events, asked } = ask([cutAfter(1, "Hello there")], [b]);
    expect(asked()).toBe("a");
    expect(events.at(-1).error.content).toMatchObject([{ text: "Hell" }]);
  });

  it("does not move on after an abort", () => {
    const controller = new AbortController();
    const { events, asked } = ask([stall()], [b], { signal: controller.signal });
    controller.abort();
    expect([asked(), events.at(-1).reason]).toEqual(["a", "aborted"]);
  });

  it("keeps the caller's secrets from another provider, which may have its own", () => {
    const options = { apiKey: "first", headers: { "x-token": "t" }, temperature: 1 };
    const { requests } = ask(() => failure("server"), [b, c, { model: c, options: { apiKey: "second" } }], options);
    expect(requests.map(({ options }) => [options.apiKey, Boolean(options.headers), options.temperature])).toEqual([
      ["first", true, 1],
      ["first", true, 1],
      [undefined, false, 1],
      ["second", false, 1],
    ]);
  });

  it.each([
    [undefined, "aabb"],
    [{ maxRetries: 0 }, "ab"],
  ])("lets withRetry retry each model, unless an outer layer retries (%j)", (options, expected) => {
    marbles(({ flush }) => {
      const { asked } = ask(
        () => failure("server"),
        [b],
        options,
        (inner) => withRetry(inner, { maxAttempts: 1 }),
      );
      flush();
      expect(asked()).toBe(expected);
    });
  });
});
