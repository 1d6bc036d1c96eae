import {
  agentLoop,
  compactHistory,
  compactingLoop,
  textOf,
  toAgentEvents,
  toSessionEvents,
} from "rx-assistant/operators";
import {
  atFrames,
  runMarbles,
  createFaux,
  cutAfter,
  failure,
  overflow,
  rateLimit,
  stall,
  toolCall,
} from "rx-assistant/testing";
import { asyncScheduler, concatWith, take, throwError } from "rxjs";
import { isSummaryRequest, lines, tool } from "../support/sessions.js";

const retry = { baseDelayMs: 100, jitter: 0 };
const past = [
  { role: "user", content: "An old question" },
  { role: "user", content: "Another old question" },
];

/** A pipeline with no session, which retries and compacts. */
function pipeline(responses, options = {}) {
  const faux = createFaux({ responses, chunkSize: 100 });
  const tools = [tool("t")];
  const config = { ...faux, signal: options.signal, maxTurns: Infinity };
  const run$ = agentLoop("go", { messages: past, tools }, config).pipe(
    toSessionEvents({
      messages: past,
      resume: (messages) => agentLoop([], { messages, tools }, config),
      compact: (messages, reason) => compactHistory({ messages }, { ...faux, reason, retry }),
      retry,
      ...options,
    }),
  );
  return { run$, requests: faux.requests };
}

function collect(source) {
  const events = [];
  source.subscribe((event) => events.push(event));
  return events;
}

const only = (events, type) => events.filter((event) => event.type === type);

function expectFrames(responses, expected, { abortAt, ...options } = {}) {
  let events, requests;
  runMarbles(({ expectObservable }) => {
    const controller = new AbortController();
    if (abortAt) asyncScheduler.schedule(() => controller.abort(), abortAt);
    const made = pipeline(responses, { signal: controller.signal, ...options });
    expectObservable(made.run$).toBe(atFrames(expected));
    [events, requests] = [collect(made.run$), made.requests];
  });
  return { events, requests };
}

describe("toSessionEvents with no options", () => {
  const response = (reply) => {
    const { model, streamFn } = createFaux({ responses: [reply], chunkSize: 100 });
    return streamFn(model, { messages: [] }).pipe(toAgentEvents());
  };

  it("passes events through, and settles after agent_end", () => {
    runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const events = { A: { type: "agent_start" }, a: { type: "agent_end", messages: [] } };
      const source = cold("-A-a----|", events);
      const expected = "   -A-(az)-|";
      expectObservable(source.pipe(toSessionEvents())).toBe(expected, {
        A: events.A,
        a: { ...events.a, willRetry: false },
        z: { type: "agent_settled" },
      });
      expectSubscriptions(source.subscriptions).toBe("^-------!");
    });
  });

  it("releases its source when unsubscribed", () => {
    runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold("-A------", { A: { type: "agent_start" } });
      const lifetime = "   ^---!";
      expectObservable(source.pipe(toSessionEvents()), lifetime).toBe("-A");
      expectSubscriptions(source.subscriptions).toBe(lifetime);
    });
  });

  it("does not retry, and gives one message_end with the failure and the content so far", () => {
    const events = collect(response(cutAfter(1, "Half")).pipe(toSessionEvents()));
    expect(only(events, "message_end").map(({ message }) => [message.stopReason, textOf(message)])).toEqual([
      ["error", "Half"],
    ]);
    expect(events.slice(-2)).toMatchObject([{ willRetry: false }, { type: "agent_settled" }]);
  });

  it("closes a run that is cut short as aborted", () => {
    const events = collect(response("Half").pipe(take(5), toSessionEvents()));
    expect(events.slice(5)).toMatchObject([
      { type: "message_end", message: { stopReason: "aborted", content: [{ text: "Half" }] } },
      { type: "turn_end" },
      { type: "agent_end", willRetry: false },
      { type: "agent_settled", aborted: true },
    ]);
  });

  it("turns a source's error into a value", () => {
    const broken$ = response("Half").pipe(take(2), concatWith(throwError(() => new Error("Boom"))));
    const events = collect(broken$.pipe(toSessionEvents()));
    expect(only(events, "message_end")).toMatchObject([{ message: { errorMessage: "Boom" } }]);
    expect(events.at(-1)).toEqual({ type: "agent_settled", errorMessage: "Boom" });
  });
});

describe("toSessionEvents retrying", () => {
  it("backs off, resumes without the failed response, and makes each request once for all subscribers", () => {
    const { events, requests } = expectFrames([rateLimit(), cutAfter(1, "Hal"), "Whole"], {
      0: "  AT Uu Me ta R",
      100: "AT M[we ta R",
      300: "AT M[w]m r ta z|",
    });
    expect(only(events, "agent_end").map(({ willRetry }) => willRetry)).toEqual([true, true, false]);
    expect(only(events, "auto_retry_start")[1]).toMatchObject({ attempt: 2, maxAttempts: 3, delayMs: 200 });
    expect(only(events, "auto_retry_end")).toEqual([{ type: "auto_retry_end", success: true, attempt: 2 }]);
    expect(requests.map(({ context }) => context.messages.length)).toEqual([3, 3, 3]);
  });

  it("gives up after maxAttempts", () => {
    const busy = () => failure("overloaded", { errorMessage: "Busy" });
    const expected = { 0: "AT Uu Me ta R", 100: "AT Me ta r z|" };
    const { events } = expectFrames(busy, expected, { retry: { ...retry, maxAttempts: 1 } });
    expect(only(events, "auto_retry_end")).toMatchObject([{ success: false, attempt: 1, finalError: "Busy" }]);
  });

  it("counts attempts from one again after a response that worked", () => {
    expectFrames([rateLimit(), toolCall("t"), rateLimit(), "ok"], {
      0: "  AT Uu Me ta R",
      100: "AT M<j>m r Xx Oo t T Me ta R",
      200: "AT M[w]m r ta z|",
    });
  });

  it("waits as long as the provider asks, up to five minutes", () => {
    expectFrames([rateLimit(300_000), "ok"], { 0: "AT Uu Me ta R", 300_000: "AT M[w]m r ta z|" });
  });

  it.each([
    ["a wait of days", rateLimit(86_400_000), { retryAfterMs: 86_400_000 }],
    ["a spent quota", failure("quota"), { kind: "quota" }],
    ["a bad key whose text sounds passing", failure("auth", { errorMessage: "529 overloaded" }), { kind: "auth" }],
  ])("ends at once with %s", (_name, response, expected) => {
    const { events } = expectFrames([response], { 0: "AT Uu Me ta z|" });
    expect(only(events, "message_end")[1].message.failure).toMatchObject(expected);
  });

  it("ends at once, with no further request, when aborted during the wait", () => {
    const { events, requests } = expectFrames([rateLimit()], { 0: "AT Uu Me ta R", 50: "r z|" }, { abortAt: 50 });
    expect(events.at(-1)).toEqual({ type: "agent_settled", aborted: true });
    expect(requests).toHaveLength(1);
  });

  it("stops waiting when its last subscriber leaves, and tells a late one so", () => {
    runMarbles(({ expectObservable, flush }) => {
      const { run$, requests } = pipeline([rateLimit(), "ok"]);
      expectObservable(run$, "^ 49ms !").toBe(atFrames({ 0: "AT Uu Me ta R" }));
      flush();
      expect(requests).toHaveLength(1);
      expect(collect(run$).at(-1)).toEqual({ type: "agent_settled", aborted: true });
    });
  });

  it("settles with the error of a resume that throws", () => {
    const resume = () => JSON.parse("{");
    const { events } = expectFrames([rateLimit()], { 0: "AT Uu Me ta R", 100: "r z|" }, { resume });
    expect(events.at(-1).errorMessage).toContain("JSON");
  });
});

describe("toSessionEvents after an overflow", () => {
  it("compacts, retrying the summary, and resumes from it", () => {
    const { events, requests } = expectFrames([overflow(), rateLimit(), "Summary", "ok"], {
      0: "  AT Uu Me ta C S",
      100: "Y y c AT M[w]m ta z|",
    });
    expect(only(events, "compaction_end")).toMatchObject([{ reason: "overflow", willRetry: true }]);
    expect(lines(requests[3].context.messages)).toEqual([expect.stringContaining("Summary"), "user: go"]);
  });

  it("settles when the compaction fails", () => {
    expectFrames([overflow(), failure("auth")], { 0: "AT Uu Me ta Cc z|" });
  });

  it.each([
    ["its request", stall(), "C", "c z|"],
    ["its wait", rateLimit(), "C S", "y c z|"],
  ])("closes a compaction that is aborted during %s", (_name, response, opened, closed) => {
    const { events } = expectFrames(
      [overflow(), response],
      { 0: `AT Uu Me ta ${opened}`, 50: closed },
      { abortAt: 50 },
    );
    expect(events.slice(-2)).toMatchObject([{ aborted: true, willRetry: false }, { aborted: true }]);
  });

  it("keeps the stack flat over thousands of synchronous recoveries", () => {
    let answers = 0;
    const respond = (request) =>
      isSummaryRequest(request) ? "Summary" : ++answers > 3000 ? "Done" : answers % 2 ? overflow() : toolCall("t");
    const events = collect(pipeline(respond).run$);
    expect(only(events, "compaction_end")).toHaveLength(1500);
    expect(events.at(-1)).toEqual({ type: "agent_settled" });
  });
});

describe("compactingLoop", () => {
  it("compacts between two turns of one run", () => {
    runMarbles(({ expectObservable }) => {
      const responses = [{ content: toolCall("t"), usage: { input: 900 } }, { content: "Summary", delayMs: 100 }, "ok"];
      const faux = createFaux({ responses, model: { contextWindow: 1000 } });
      const compact = (messages, reason) => compactHistory({ messages }, { ...faux, reason });
      const run$ = compactingLoop("go", { messages: past, tools: [tool("t")] }, { ...faux, compact });
      const expected = atFrames({ 0: "AT Uu M<j>m Xx Oo t T C", 100: "c M[w]m ta z|" });
      expectObservable(run$.pipe(toSessionEvents())).toBe(expected);
    });
  });

  it("ends a compaction before the run when aborted, and releases it when unsubscribed", () => {
    runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const start = { C: { type: "compaction_start", reason: "threshold" } };
      const [aborted, left] = [cold("C", start), cold("C", start)];
      const controller = new AbortController();
      asyncScheduler.schedule(() => controller.abort(), 50);
      const run = (compaction$, signal) =>
        compactingLoop(
          "go",
          { messages: [] },
          { ...createFaux({ responses: [] }), signal, compact: () => compaction$ },
        );
      expectObservable(run(aborted, controller.signal)).toBe(atFrames({ 0: "AT Uu C", 50: "c Mb ta|" }));
      expectObservable(run(left), "^ 49ms !").toBe(atFrames({ 0: "AT Uu C" }));
      expectSubscriptions(left.subscriptions).toBe("^ 49ms !");
    });
  });
});
