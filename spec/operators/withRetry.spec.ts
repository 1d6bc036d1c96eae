import { filter, map } from "rxjs";
import { createFaux, cutAfter, failure, rateLimit } from "../../adapters/testing/index.js";
import { withRetry } from "../../operators/withRetry.js";
import { marbles, record } from "../support/agent.js";

const policy = { baseDelayMs: 2, jitter: 0 };

function ask(responses, ownPolicy = policy, options = undefined) {
  const { model, streamFn, requests } = createFaux({ responses });
  const events$ = withRetry(streamFn, ownPolicy)(model, { messages: [] }, options);
  const outline$ = events$.pipe(
    filter(({ type }) => !type.startsWith("text_")),
    map(({ type }) => type[0]),
  );
  return { events$, outline$, requests };
}

describe("withRetry", () => {
  it("backs off, and shows only the attempt that answers", () => {
    marbles(({ expectObservable, flush }) => {
      const { outline$, requests } = ask([failure("server"), failure("overloaded", { content: [] }), "Hi"]);
      expectObservable(outline$).toBe("------(sd|)");
      flush();
      expect(requests.map(({ time, options }) => [time, options.maxRetries])).toEqual([
        [0, 0],
        [2, 0],
        [6, 0],
      ]);
    });
  });

  it.each([
    ["waits as long as the provider asks", [rateLimit(9), "Hi"], "9ms (sd|)", 2],
    ["gives up after maxAttempts", () => failure("server"), "------(e|)", 3],
    ["does not retry what cannot succeed", [failure("auth"), "Hi"], "(e|)", 1],
    ["does not sleep for days", [rateLimit(86_400_000), "Hi"], "(e|)", 1],
    ["does not retry once a block has been seen", [cutAfter(1, "Hello there"), "Hi"], "(se|)", 1],
    ["passes on a reply with no blocks", [{ content: [] }], "(sd|)", 1],
  ])("%s", (_, responses, expected, count) => {
    marbles(({ expectObservable, flush }) => {
      const { outline$, requests } = ask(responses);
      expectObservable(outline$).toBe(expected);
      flush();
      expect(requests).toHaveLength(count);
    });
  });

  it("leaves retrying to an outer layer that says maxRetries: 0", () => {
    const { events$, requests } = ask([failure("server"), "Hi"], policy, { maxRetries: 0 });
    expect(record(events$).completed).toBe(true);
    expect(requests).toHaveLength(1);
  });

  it.each(["abort", "unsubscribe"])("ends at once, with no further request, on %s during backoff", (how) => {
    marbles(({ flush }) => {
      const controller = new AbortController();
      const { events$, requests } = ask([failure("server"), "Hi"], policy, { signal: controller.signal });
      const { subscription } = record(events$);
      if (how === "abort") controller.abort();
      else subscription.unsubscribe();
      expect(record(events$).events).toMatchObject([{ type: "error", reason: "aborted" }]);
      flush();
      expect(requests).toHaveLength(1);
    });
  });

  it("keeps the stack flat over thousands of immediate retries", async () => {
    const responses = ({ index }) => (index < 3000 ? failure("server") : "Hi");
    const { events$ } = ask(responses, { maxAttempts: Infinity, baseDelayMs: 0 });
    expect(await events$.result()).toMatchObject({ stopReason: "stop" });
  });

  it("makes an error value of a provider that throws", async () => {
    const streamFn = withRetry(() => {
      throw new Error("Boom");
    });
    expect(await streamFn({ id: "m" }, { messages: [] }).result()).toMatchObject({ errorMessage: "Boom" });
  });
});
