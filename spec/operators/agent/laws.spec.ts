import fc from "fast-check";
import { concat, config, defer, EMPTY, finalize, map, NEVER, of, Subject, takeUntil, throwError, timer } from "rxjs";
import { createFaux, cutAfter, matchers, toolCall } from "../../../adapters/testing/index.js";
import { hasFailed, toolCallsOf } from "../../../lib/messages.js";
import { agentLoop } from "../../../operators/agentLoop.js";
import { endOf, marbles, record, settle, tool } from "../../support/agent.js";

expect.extend(matchers);

const after = (ms, value) => timer(ms).pipe(map(() => value));
const BEHAVIOURS = {
  quick: () => of("ok"),
  slow: () => concat(after(1, "half"), after(3, "ok")),
  failing: () =>
    concat(
      after(2, "half"),
      throwError(() => new Error("No")),
    ),
  empty: () => EMPTY,
  stuck: () => NEVER,
  guarded: () => after(1, "ok"),
};

const calls = fc.array(
  fc.oneof(
    fc.constantFrom(...Object.keys(BEHAVIOURS), "unknown").map((name) => toolCall(name)),
    fc.constant(toolCall("quick", "{")),
  ),
  { minLength: 1, maxLength: 4 },
);
const scenarios = fc.record({
  replies: fc.array(
    fc.oneof(
      { weight: 6, arbitrary: calls },
      calls.map((content) => ({ content, stopReason: "length" })),
      calls.map((content) => cutAfter(1, content)),
    ),
    { maxLength: 3 },
  ),
  intervalMs: fc.constantFrom(0, 1),
  options: fc.record({
    toolExecution: fc.constantFrom("parallel", "sequential"),
    toolConcurrency: fc.constantFrom(1, 2, undefined),
    maxTurns: fc.constantFrom(2, undefined),
  }),
  approves: fc.boolean(),
  slowHooks: fc.boolean(),
  stop: fc.record({
    how: fc.constantFrom("abort", "unsubscribe"),
    by: fc.constantFrom("event", "frame"),
    at: fc.nat(45),
  }),
});

/** Plays a scenario to its end in virtual time, and gives what a late subscriber then sees. */
function play({ replies, intervalMs, options, approves, slowHooks, stop }, flush) {
  const seen = { open: 0, executed: [], stepsAfterStop: 0, snapshots: [] };
  let stopped = false;
  const counted = (make) =>
    defer(() => {
      seen.open++;
      if (stopped) seen.stepsAfterStop++;
      return make().pipe(finalize(() => seen.open--));
    });
  const tools = Object.entries(BEHAVIOURS).map(([name, make]) =>
    tool(name, (id) => (seen.executed.push(id), counted(make)), { needsApproval: name === "guarded" }),
  );
  const hook = slowHooks ? () => counted(() => after(1, undefined)) : undefined;
  const responses = ({ index }) => {
    if (stopped) seen.stepsAfterStop++;
    return replies[index] ?? "Done";
  };
  const { model, streamFn, requests } = createFaux({ responses, intervalMs });
  const controller = new AbortController();
  const run$ = agentLoop(
    "Hi",
    { messages: [], tools },
    {
      ...options,
      model,
      streamFn,
      signal: controller.signal,
      toolTimeoutMs: 6,
      requestApproval: () => counted(() => after(2, approves)),
      beforeToolCall: hook,
      afterToolCall: hook,
      prepareRequest: hook,
      getSteeringMessages: hook,
    },
  );

  const left$ = new Subject();
  const halt = () => {
    stopped = true;
    if (stop.how === "abort") controller.abort();
    else left$.next();
  };
  if (stop.by === "frame") timer(stop.at).subscribe(halt);
  run$.pipe(takeUntil(left$)).subscribe((event) => {
    if (seen.snapshots.push([event, JSON.stringify(event)]) === stop.at && stop.by === "event") halt();
  });
  flush();
  return { ...seen, requests, late: record(run$) };
}

function expectOneResultForEachCall(messages) {
  const asked = messages.filter((message) => message.role === "assistant" && !hasFailed(message)).flatMap(toolCallsOf);
  const answered = messages.filter(({ role }) => role === "toolResult");
  expect(answered.map(({ toolCallId }) => toolCallId)).toEqual(asked.map(({ id }) => id));
}

describe("a run that is stopped at any moment, even from inside a subscriber", () => {
  afterEach(() => (config.onUnhandledError = null));

  it("ends lawfully, answers each call once, and leaves nothing running", async () => {
    const unhandled = [];
    config.onUnhandledError = (error) => unhandled.push(error);
    fc.assert(
      fc.property(scenarios, (scenario) =>
        marbles(({ flush }) => {
          const { late, requests, open, executed, stepsAfterStop, snapshots } = play(scenario, flush);
          expect(late.events).toFollowProtocol();
          expect({ completed: late.completed, open, stepsAfterStop }).toEqual({
            completed: true,
            open: 0,
            stepsAfterStop: 0,
          });
          expect(new Set(executed).size).toBe(executed.length);
          expect(snapshots.filter(([event, json]) => JSON.stringify(event) !== json)).toEqual([]);
          for (const { messages } of [endOf(late), ...requests.map(({ context }) => context)]) {
            expectOneResultForEachCall(messages);
          }
        }),
      ),
      { seed: 11, numRuns: 1000 },
    );
    await settle();
    expect(unhandled).toEqual([]);
  });
});
