import fc from "fast-check";
import { createSession, hasFailed, memoryStore, reduceState, textOf, toolCallsOf } from "rx-assistant/operators";
import {
  diagramOf,
  matchers,
  createFaux,
  cutAfter,
  failure,
  overflow,
  rateLimit,
  stall,
  toolCall,
} from "rx-assistant/testing";
import { defer, finalize, map, NEVER, of, timer } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import { isSummaryRequest, lines, STEADY, tool } from "../../support/sessions.js";

// Stricter than the protocol: it also says where a session retries and compacts, and that each run settles once.
const COMPACTION = "C(?:(?:SY)*S?y)*c";
const TURN = `T(?:Uu)*(?:${COMPACTION})?M[[w\\]<j>]*[meb]r?(?:[Xpx]|Oo)*t`;
const ATTEMPT = `A(?:${TURN})+a`;
const RUN = `${ATTEMPT}(?:(?:R|${COMPACTION})${ATTEMPT})*(?:R|${COMPACTION})?r?z`;
const GRAMMAR = new RegExp(`^(?:${RUN}|${COMPACTION})*$`);

expect.extend(matchers);

const REPLIES = [
  { content: "Some text" },
  { content: "Nearly full", usage: { input: 990 } },
  { content: toolCall("quick") },
  { content: [toolCall("slow"), toolCall("guarded")], usage: { input: 990 } },
  { content: toolCall("stuck") },
  cutAfter(2, ["Cut", toolCall("quick")]),
  rateLimit(),
  overflow(),
  failure("auth"),
  stall("Stalled"),
];
const reply = fc
  .record({ base: fc.constantFrom(...REPLIES), intervalMs: fc.nat(2), delayMs: fc.nat(2) })
  .map(({ base, ...pacing }) => ({ ...base, ...pacing }));

const PROMPTS = ["prompt", "steer", "followUp"];
const OTHERS = ["abort", "abort", "abortRetry", "approve", "deny", "compact", "bash", "clearQueue", "unsubscribe"];
const step = fc.record({
  action: fc.oneof({ weight: 30, arbitrary: fc.constantFrom(...PROMPTS, ...PROMPTS, ...OTHERS) }, fc.constant("close")),
  // At a time, or from inside the delivery of the event with this number.
  from: fc.constantFrom("timer", "state$", "extension", "events$", "listener"),
  at: fc.nat(60),
});

function play(replies, steps) {
  const scheduler = new TestScheduler(() => {});
  const outcome = { logs: [[], [], []], sent: [], cleared: [], promises: [], errors: [], subscriptions: 0 };
  const counted = (source) =>
    defer(() => (outcome.subscriptions++, source)).pipe(finalize(() => outcome.subscriptions--));

  scheduler.run(({ flush }) => {
    const faux = createFaux({ responses: ({ index }) => replies[index] ?? "ok", model: { contextWindow: 1000 } });
    const store = memoryStore();
    const trigger = (from) => {
      let count = 0;
      return () => {
        const at = count++;
        steps.filter((step) => step.from === from && step.at === at).forEach(act);
      };
    };
    const run = (source) => (id) => {
      // A tool may run only once everyone has seen its call, and the store has it.
      const isCall = ({ message }) =>
        message?.role === "assistant" && toolCallsOf(message).some((call) => call.id === id);
      const logs = outcome.logs.map((log) => log.filter(({ type }) => type === "message_end"));
      if (![store.entries, ...logs].every((list) => list.some(isCall))) outcome.errors.push(`${id} ran early`);
      return counted(source);
    };
    const session = createSession({
      model: faux.model,
      streamFn: (...args) => counted(faux.streamFn(...args)),
      store,
      retry: STEADY,
      maxTurns: 4,
      tools: [
        tool("quick", run(of("done"))),
        tool("slow", run(timer(5).pipe(map(String)))),
        tool("stuck", run(NEVER)),
        tool("guarded", run(of("done")), { needsApproval: true }),
      ],
      shell: () => counted(timer(3).pipe(map(String))),
      extensions: [trigger("extension")],
      onError: (error) => outcome.errors.push(error),
    });
    const initial = session.state;

    function act({ action }) {
      if (PROMPTS.includes(action)) {
        const text = `#${outcome.promises.length}`;
        if (!session.closed) outcome.sent.push(text);
        const slot = outcome.promises.push(undefined) - 1;
        outcome.promises[slot] = session[action](text);
      } else if (action === "clearQueue" || action === "close") {
        // Clearing is an event too, at which another step may queue more.
        for (let texts; (texts = Object.values(session.clearQueue()).flat()).length > 0;)
          outcome.cleared.push(...texts);
        if (action === "close") outcome.promises.push(session.close());
      } else if (action === "unsubscribe") {
        leaver.unsubscribe();
      } else {
        outcome.promises.push(session[action](session.state.pendingApprovals[0]?.toolCallId ?? "text"));
      }
    }

    const leaver = session.events$.subscribe();
    session.events$.subscribe((event) => outcome.logs[0].push(event));
    session.events$.subscribe(trigger("events$"));
    session.events$.subscribe((event) => outcome.logs[1].push(event));
    session.listen(trigger("listener"));
    session.listen((event) => void outcome.logs[2].push(event));
    session.state$.subscribe(trigger("state$"));
    for (const step of steps) if (step.from === "timer") scheduler.schedule(() => act(step), step.at);
    act({ action: "prompt" });
    scheduler.schedule(() => {
      for (let left = 50; session.state.status !== "idle" && left > 0; left--) session.abort();
      act({ action: "close" });
      outcome.timers = scheduler.actions.length;
    }, 61);
    flush();
    Object.assign(outcome, { session, initial, store, requests: faux.requests });
  });
  return outcome;
}

function expectSendable(messages) {
  let unanswered = [];
  for (const message of messages) {
    if (message.role === "toolResult") {
      expect(message.toolCallId).toBe(unanswered.shift());
    } else {
      expect(unanswered).toEqual([]);
      if (message.role === "assistant" && !hasFailed(message)) unanswered = toolCallsOf(message).map(({ id }) => id);
    }
  }
  expect(unanswered).toEqual([]);
}

describe("a session under random timings", () => {
  it("keeps one valid order, loses no prompt, keeps its history sendable and leaves nothing behind", async () => {
    const types = new Set();
    const scenario = [fc.array(reply, { maxLength: 14, size: "max" }), fc.array(step, { maxLength: 14, size: "max" })];
    const property = fc.asyncProperty(...scenario, async (replies, steps) => {
      const { session, initial, store, requests, logs, sent, cleared, promises, ...left } = play(replies, steps);
      const [events] = logs;
      for (const { type } of events) types.add(type);

      for (const log of logs)
        expect(log.length === events.length && log.every((event, i) => event === events[i])).toBe(true);
      if (events.length > 0) expect(events).toFollowProtocol();
      expect(diagramOf(events).replace(/[qn$]/g, "")).toMatch(GRAMMAR);
      expect(session.state).toEqual(events.reduce(reduceState, initial));
      expect(session.state).toMatchObject({ status: "idle", runningTools: [], queue: { steering: [], followUp: [] } });

      const heard = session.state.messages.filter(({ role }) => role === "user").map(textOf);
      expect([...heard, ...cleared].sort()).toEqual(sent.sort());
      for (const request of requests) if (!isSummaryRequest(request)) expectSendable(request.context.messages);
      expectSendable(session.messages);
      expect(lines(createSession({ model: session.model, store }).state.messages)).toEqual(
        lines(session.state.messages),
      );

      expect(left).toEqual({ errors: [], subscriptions: 0, timers: 0 });
      await Promise.all(promises);
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? 400) });
    expect(types.size).toBe(21);
  });
});
