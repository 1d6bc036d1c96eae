import { concat, EMPTY, filter, from, map, NEVER, of, Subject, take, throwError } from "rxjs";
import { createFaux, toolCall } from "../../adapters/testing/index.js";
import { textOf } from "../../lib/messages.js";
import { toAgentEvents } from "../../operators/toAgentEvents.js";
import { endOf, label, marbles, record, resultsOf, settle, tool } from "../support/agent.js";

function eventsOf(response) {
  const { model, streamFn } = createFaux({ responses: [response] });
  return record(streamFn(model, { messages: [] })).events;
}

const [start, textStart, textDelta, textEnd, done] = eventsOf("Hi");
const text = { s: start, b: textStart, t: textDelta, e: textEnd, d: done };
const calling = eventsOf(toolCall("slow"));

const labels = {
  A: "agent_start",
  T: "turn_start",
  s: "assistant_start",
  b: "text_start",
  t: "text_delta",
  e: "text_end",
  m: "assistant_end",
  x: "slow_start",
  u: "slow_update",
  y: "slow_end",
  r: "toolResult_start",
  R: "toolResult_end",
  U: "turn_end",
  Z: "agent_end",
};

describe("toAgentEvents", () => {
  it("wraps one response in a message, a turn and a run", () => {
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold("-----s-b-t-e-(d|)", text);
      const lifetime = "   ^------------!";
      const expected = "   (AT)-s-b-t-e-(mUZ|)";

      expectObservable(source.pipe(toAgentEvents(), map(label))).toBe(expected, labels);
      expectSubscriptions(source.subscriptions).toBe(lifetime);
    });
  });

  it("carries the original events and messages", () => {
    const { events } = record(from(Object.values(text)).pipe(toAgentEvents()));
    expect(events[4].assistantMessageEvent).toBe(textDelta);
    expect(events[4].message).toBe(textDelta.partial);
    expect(events.slice(-3)).toStrictEqual([
      { type: "message_end", message: done.message },
      { type: "turn_end", message: done.message, toolResults: [] },
      { type: "agent_end", messages: [done.message] },
    ]);
  });

  it("starts the message of a failure that came with no start", () => {
    const { events } = record(from(eventsOf(new Error("No."))).pipe(toAgentEvents(), map(label)));
    expect(events.join(" ")).toBe("agent_start turn_start assistant_start assistant_end turn_end agent_end");
  });

  it.each([
    ["errors", throwError(() => new Error("Boom")), "error", /Boom/],
    ["completes early", EMPTY, "aborted", /aborted/],
    ["emits junk", of(null), "error", /not an assistant message event/],
    ["ends with junk", of({ ...done, message: { content: [null] } }), "error", /not an assistant message event/],
  ])("keeps the content so far when the source %s, and asks no more", (_, ending, stopReason, errorMessage) => {
    const next = jest.fn();
    const run = record(concat(of(start, textStart, textDelta), ending).pipe(toAgentEvents({ next })));
    const [message] = endOf(run).messages;
    expect(message).toMatchObject({ stopReason, errorMessage: expect.stringMatching(errorMessage) });
    expect(textOf(message)).toBe("Hi");
    expect(run.completed).toBe(true);
    expect(next).not.toHaveBeenCalled();
  });

  it("runs no call of an error event whose message claims success", () => {
    const execute = jest.fn();
    const failed = { type: "error", reason: "error", error: calling.at(-1).message };
    const run = record(of(failed).pipe(toAgentEvents({ tools: [tool("slow", execute)] })));
    expect(endOf(run).messages).toMatchObject([{ stopReason: "error" }]);
    expect(execute).not.toHaveBeenCalled();
  });

  it("leaves calls to the caller, and subscribes for each subscriber, when it has no tools", () => {
    marbles(({ cold, expectSubscriptions, flush }) => {
      const source = cold("-(d|)", { d: calling.at(-1) });
      const run$ = source.pipe(toAgentEvents());
      const runs = [record(run$), record(run$)];
      expectSubscriptions(source.subscriptions).toBe(["^!", "^!"]);
      flush();
      expect(runs.map(resultsOf)).toEqual([[], []]);
    });
  });

  it("runs the calls and ends when it has tools but no next", () => {
    const run = record(from(calling).pipe(toAgentEvents({ tools: [tool("slow", () => "ok")] })));
    expect(resultsOf(run)).toEqual(["ok"]);
    expect(endOf(run).reason).toBeUndefined();
  });

  it("is the whole loop, in virtual time, given tools and next", () => {
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const first = cold(" -----(d|)", { d: calling.at(-1) });
      const work = cold("       ------u-v-|");
      const second = cold("               --------(d|)", text);
      const expected = "   (AT)-(smx)-u-u-(yrRUT)-(smUZ|)";
      const run$ = first.pipe(toAgentEvents({ tools: [tool("slow", () => work)], next: () => second }), map(label));

      expectObservable(run$).toBe(expected, labels);
      expectSubscriptions(work.subscriptions).toBe("5ms ^ 9ms !");
      expectSubscriptions(second.subscriptions).toBe("15ms ^ 7ms !");
    });
  });

  it("gives next the messages so far, in an array that is its own", async () => {
    const next = jest.fn(async () => Object.values(text));
    const run = record(from(calling).pipe(toAgentEvents({ tools: [tool("slow", () => "ok")], next })));
    await settle();
    expect(next.mock.calls[0][0].map(({ role }) => role)).toEqual(["assistant", "toolResult"]);
    expect(endOf(run).messages.at(-1)).toBe(done.message);
  });

  it("ends with a failed message when next throws", () => {
    const next = () => {
      throw new Error("No budget");
    };
    const run = record(from(calling).pipe(toAgentEvents({ tools: [tool("slow", () => "ok")], next })));
    expect(endOf(run).messages.at(-1)).toMatchObject({ stopReason: "error", errorMessage: "No budget" });
  });

  it("shares one run when it has tools", () => {
    const execute = jest.fn(() => "ok");
    const run$ = from(calling).pipe(toAgentEvents({ tools: [tool("slow", execute)] }));
    expect(endOf(record(run$))).toBe(endOf(record(run$)));
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it.each([{}, { tools: [] }])("releases the source when unsubscribed (%j)", (options) => {
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold("-s-b-t-e-(d|)", text);
      const lifetime = "   ^---!";
      const updates$ = source.pipe(
        toAgentEvents(options),
        filter(({ type }) => type === "message_update"),
        map(label),
      );
      expectObservable(updates$, lifetime).toBe("---b", { b: "text_start" });
      expectSubscriptions(source.subscriptions).toBe(lifetime);
    });
  });

  it("stops a synchronous source that is still emitting", () => {
    let count = 0;
    function* endless() {
      while (++count < 1000) yield textDelta;
    }
    record(from(endless()).pipe(toAgentEvents(), take(5)));
    expect(count).toBe(2);
  });

  it("gives closing events when its signal is aborted", () => {
    const controller = new AbortController();
    const source = new Subject();
    const run = record(source.pipe(toAgentEvents({ signal: controller.signal })));
    source.next(textDelta);
    controller.abort();
    expect(endOf(run)).toMatchObject({ reason: "aborted", messages: [{ stopReason: "aborted" }] });
    expect(source.observed).toBe(false);
  });

  it("makes no AbortController when there is nothing to give a signal to", () => {
    const spy = jest.spyOn(globalThis, "AbortController");
    record(from(Object.values(text)).pipe(toAgentEvents()));
    record(NEVER.pipe(toAgentEvents())).subscription.unsubscribe();
    expect(spy).not.toHaveBeenCalled();
    spy.mockRestore();
  });
});
