import fc from "fast-check";
import { EMPTY, map, throwError } from "rxjs";
import * as v from "valibot";
import { z } from "zod";
import { createFaux, cutAfter, failure, text, thinking, toolCall } from "../../adapters/testing/index.js";
import { agentLoop } from "../../operators/agentLoop.js";
import { throttleRender } from "../../operators/throttleRender.js";
import { toAgentEvents } from "../../operators/toAgentEvents.js";
import { toObject } from "../../operators/toObject.js";
import { toSessionEvents } from "../../operators/toSessionEvents.js";
import { marbles, record, settle, tool } from "../support/agent.js";

const city = z.object({ name: z.string(), size: z.number().default(1) });

function answer(response, pacing = {}) {
  const { model, streamFn } = createFaux({ responses: [response], ...pacing });
  return streamFn(model, { messages: [] });
}
const outcomeOf = (source, schema = city) => record(source.pipe(toObject(schema))).events.at(-1);

describe("toObject", () => {
  it("emits the value each time that it grows, then the schema's output", () => {
    marbles(({ expectObservable }) => {
      const source = answer(text('{"na', 'me"', ':"Os', 'lo"}'), { intervalMs: 1 });
      const seen$ = source.pipe(
        toObject(city),
        map(({ type, value }) => [type, value]),
      );
      expectObservable(seen$).toBe("--a-bc-(d|)", {
        a: ["partial", {}],
        b: ["partial", { name: "Os" }],
        c: ["partial", { name: "Oslo" }],
        d: ["done", { name: "Oslo", size: 1 }],
      });
    });
  });

  it.each([
    ["a run", (source) => source.pipe(toAgentEvents())],
    ["a session", (source) => source.pipe(toAgentEvents(), toSessionEvents(), throttleRender())],
  ])("reads %s", (_, lift) => {
    const { events, completed } = record(lift(answer([thinking("{}"), '{"name":"Oslo"}'])).pipe(toObject(city)));
    expect(events.at(-2)).toEqual({ type: "partial", value: { name: "Oslo" } });
    expect([events.at(-1).type, completed]).toEqual(["done", true]);
  });

  it("judges the last response of a run with tools", () => {
    const { model, streamFn } = createFaux({ responses: [["Let me see.", toolCall("t")], '{"name":"Oslo"}'] });
    const run$ = agentLoop("Hi", { messages: [], tools: [tool("t", () => "{}")] }, { model, streamFn });
    expect(outcomeOf(run$).value).toEqual({ name: "Oslo", size: 1 });
  });

  it.each([
    ["a mismatch", '{"name":1}', "protocol", /does not match the schema:\n- name: /],
    ["prose", "Sorry, no.", "protocol", /not valid JSON/],
    ["JSON that is cut short", '{"name":"Oslo"', "protocol", /not valid JSON/],
    ["the token limit", { content: '{"name":"Oslo"}', stopReason: "length" }, "protocol", /token limit/],
    ["a tool call", toolCall("t"), "protocol", /called a tool/],
    ["a refused request", failure("auth", { errorMessage: "Bad key" }), "auth", /Bad key/],
    ["a broken connection", cutAfter(4, '{"name":"Oslo"}   '), "network", /./],
  ])("ends with an error value for %s", (_, response, kind, errorMessage) => {
    expect(outcomeOf(answer(response))).toMatchObject({
      type: "error",
      failure: { kind },
      errorMessage: expect.stringMatching(errorMessage),
      message: { role: "assistant" },
    });
  });

  it("ends with an error value when its source errors or completes early", () => {
    expect(outcomeOf(throwError(() => new Error("Boom")))).toMatchObject({ type: "error", errorMessage: "Boom" });
    expect(outcomeOf(EMPTY).failure.kind).toBe("aborted");
  });

  it("waits for an asynchronous schema", async () => {
    const schema = v.pipeAsync(
      v.string(),
      v.checkAsync(async (name) => name === "Oslo", "Unknown city"),
    );
    const runs = ['"Oslo"', '"Olso"'].map((json) => record(answer(json).pipe(toObject(schema))));
    await settle();
    expect(runs.map(({ events }) => events.at(-1).type)).toEqual(["done", "error"]);
  });

  it("releases the source when unsubscribed", () => {
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold("-");
      expectObservable(source.pipe(toObject(city)), "^-!").toBe("");
      expectSubscriptions(source.subscriptions).toBe("^-!");
    });
  });

  it("reads any JSON in any chunks, fenced or not", () => {
    const wrappers = fc.constantFrom(["", ""], ["\n```json\n", "\n```\n"], ["```", "```"]);
    fc.assert(
      fc.property(fc.json(), wrappers, fc.integer({ min: 1, max: 9 }), (json, [before, after], chunkSize) => {
        const { events } = record(
          answer(`${before}[${json}]${after}`, { chunkSize }).pipe(toObject({ type: "array" })),
        );
        expect(events.slice(-2).map(({ value }) => value)).toEqual([[JSON.parse(json)], [JSON.parse(json)]]);
      }),
      { seed: 7, numRuns: 200 },
    );
  });
});
