import { concat, from, lastValueFrom, of, throwError, toArray } from "rxjs";
import { agentLoop, throttleRender, toAgentEvents, toSessionEvents } from "rx-assistant";
import { createFaux, cutAfter, eventsOf, findViolation, matchers, overflow } from "rx-assistant/testing";
import { runMarbles, streamMarbles, thinking, toolCall, verifyProtocol } from "rx-assistant/testing";

expect.extend(matchers);

const stream = (diagram, ...responses) => eventsOf("stream", diagram, ...responses);
const agent = (diagram) => eventsOf("agent", diagram);
const session = (diagram) => eventsOf("session", diagram);
const collect = (source) => lastValueFrom(source.pipe(toArray()));

const without = (events, index) => events.toSpliced(index, 1);
const repeating = (events, index) => events.toSpliced(index, 0, events.at(index));
const changing = (events, index, change) => events.with(index, { ...events.at(index), ...change(events.at(index)) });
const withContent = (events, index, change) =>
  changing(events, index, (event) => {
    const field = event.partial ? "partial" : event.message ? "message" : "error";
    return { [field]: { ...event[field], content: change(event[field].content) } };
  });
const withBlock = (events, index, fields) =>
  withContent(events, index, (content) => content.with(0, { ...content[0], ...fields }));
const withMessage = (events, fields) =>
  changing(events, -1, ({ message, error }) =>
    message ? { message: { ...message, ...fields } } : { error: { ...error, ...fields } },
  );

const TEXT = stream("s[ww]d");
const CALL = stream("s<jj>d");
const TOOL_RUN = agent("ATM<j>mXxOota");
const FAILED_CALL = agent("ATM<j>eXxOota");

describe("verifyProtocol", () => {
  it.each([
    ["stream", "s{hh}[ww]<jj>d"],
    ["stream", "s{[<hwjhwj>]}d"],
    ["stream", "s<j<jj>j>d"],
    ["stream", "s[w<je"],
    ["stream", "e"],
    ["stream", "s[wb"],
    ["agent", "ATUuM[w]<j><j>mXXpxxOoOotTM[w]mta"],
    ["agent", "ATM<j>mta"],
    ["session", "ATUuMetaRATM[w]mrtaz"],
    ["session", "qlUuATMmtazCSYyc$niATM[wbtaz"],
  ])("accepts the %s diagram %s, told its layer or not", (layer, diagram) => {
    expect(eventsOf(layer, diagram)).toFollowProtocol(layer);
    expect(eventsOf(layer, diagram)).toFollowProtocol();
  });

  it("accepts a recovery from an overflow", () => {
    expect(eventsOf("session", "ATMetaCcATMmtaz", overflow())).toFollowProtocol();
  });

  it("accepts a real run with tools and a retry, throttled or not", async () => {
    const reply = {
      content: [thinking("Let me see."), "Looking it up.", toolCall("look", { a: [1] })],
      interleave: true,
    };
    const tools = [{ name: "look", description: "", parameters: {}, execute: () => of("half", "whole") }];
    for (const view of [(source) => source, throttleRender()]) {
      const config = createFaux({ responses: [reply, cutAfter(1, "It is"), "It is here."] });
      const resume = (messages) => agentLoop([], { messages, tools }, config);
      const run = agentLoop("Hi", { messages: [], tools }, config);
      const events = run.pipe(toSessionEvents({ resume, retry: { baseDelayMs: 0 } }), view, verifyProtocol("session"));
      expect((await collect(events)).at(-1)).toEqual({ type: "agent_settled" });
    }
  });

  // prettier-ignore
  it.each([
    ["shape", "not an event", [{ type: "ping" }]],
    ["shape", "not an event of the stream layer", [TEXT[0], { type: "turn_start" }]],
    ["shape", "no assistant message", [{ type: "start" }]],
    ["shape", "delta is not a string", changing(TEXT, 2, () => ({ delta: 1 }))],
    ["shape", "malformed", changing(TOOL_RUN, 2, () => ({ message: undefined }))],
    ["shape", "not a block event", changing(TOOL_RUN, 3, () => ({ assistantMessageEvent: TEXT[0] }))],
    ["start", "only an error may come before start", without(TEXT, 0)],
    ["start", "already started", repeating(TEXT, 0)],
    ["terminal", "no events", []],
    ["terminal", "no done or error", without(TEXT, -1)],
    ["terminal", "after the terminal", repeating(TEXT, -1)],
    ["terminal", "its reason is length", changing(TEXT, -1, () => ({ reason: "length" }))],
    ["terminal", "final stopReason is pending", changing(withMessage(TEXT, { stopReason: "pending" }), -1, () => ({ reason: "pending" }))],
    ["terminal", "no errorMessage", withMessage(stream("e"), { errorMessage: undefined })],
    ["terminal", "does not keep block 0", withMessage(stream("s[we"), { content: [] })],
    ["terminal", "does not keep block 0", withBlock(TEXT, -1, { text: "one two!" })],
    ["blocks", "not the next one", changing(TEXT, 1, () => ({ contentIndex: 1 }))],
    ["blocks", "no block of its type is open", without(TEXT, 1)],
    ["blocks", "no block of its type is open", repeating(TEXT, 4)],
    ["blocks", "no block of its type is open", changing(TEXT, 2, () => ({ type: "thinking_delta" }))],
    ["blocks", "still open", without(TEXT, 4)],
    ["blocks", "no event opened", [TEXT[0], TEXT[5]]],
    ["deltas", "not what the deltas add up to", changing(TEXT, 4, () => ({ content: "one" }))],
    ["deltas", "do not parse to", without(CALL, 3)],
    ["deltas", "do not parse to", withBlock(CALL, -1, { arguments: { query: "other" } })],
    ["snapshot", "already has content", changing(TEXT, 0, () => ({ partial: TEXT[2].partial }))],
    ["snapshot", "does not hold the deltas", without(TEXT, 2)],
    ["snapshot", "does not hold the deltas", withBlock(TEXT, 2, { text: "uno" })],
    ["snapshot", "wrong number of blocks", withContent(TEXT, 2, (content) => [...content, ...content])],
    ["snapshot", "another type", withBlock(TEXT, 2, { type: "thinking" })],
    ["snapshot", "changed another block", withBlock(stream("s[w][w]d"), 5, { text: "" })],
    ["snapshot", "toolCall differs", withBlock(CALL, 4, { name: "other" })],
    ["snapshot", "not its event's snapshot", changing(TOOL_RUN, 4, () => ({ message: TOOL_RUN[2].message }))],
    ["identity", "copy of an unchanged block", withBlock(stream("s[w][w]d"), 5, {})],
    ["tool-calls", "empty or repeated", withBlock(CALL, -1, { id: "" })],
    ["tool-calls", "empty or repeated", withBlock(stream("s<><>d"), -1, { id: "call_2" })],
    ["tool-calls", "not an object", withBlock(CALL, 2, { arguments: '{"query' })],
    ["plain-data", "parser state", withBlock(CALL, 2, { partialJson: "{" })],
    ["plain-data", "JSON.stringify", withMessage(TEXT, { timestamp: new Date(0) })],
    ["plain-data", "JSON.stringify", withMessage(TEXT, { timestamp: 1n })],
    ["run", "agent_start must come first", without(TOOL_RUN, 0)],
    ["run", "agent_start must come first", repeating(TOOL_RUN, 0)],
    ["run", "after agent_end", repeating(TOOL_RUN, -1)],
    ["run", "no agent_end", without(TOOL_RUN, -1)],
    ["turn", "outside a turn", without(TOOL_RUN, 1)],
    ["turn", "turn before it has not ended", repeating(TOOL_RUN, 1)],
    ["turn", "the turn has not ended", without(TOOL_RUN, -2)],
    ["turn", "not the turn's response", changing(TOOL_RUN, -2, () => ({ message: TOOL_RUN[2].message }))],
    ["messages", "no response is streaming", without(TOOL_RUN, 2)],
    ["messages", "started and not ended", without(TOOL_RUN, 6)],
    ["messages", "no toolResult message has started", without(TOOL_RUN, 9)],
    ["messages", "not those that the run added", changing(TOOL_RUN, -1, () => ({ messages: [] }))],
    ["tools", "no waiting call", repeating(TOOL_RUN, 7)],
    ["tools", "no running call", without(TOOL_RUN, 7)],
    ["tools", "its call has not ended", without(TOOL_RUN, 8)],
    ["tools", "must not run", FAILED_CALL],
    ["tools", "has no result", agent("ATM<><>mXxOota")],
    ["tools", "not the results of the turn", changing(TOOL_RUN, -2, () => ({ toolResults: [] }))],
    ["retry", "does not say willRetry", [...TOOL_RUN, { type: "agent_settled" }]],
    ["retry", "no agent_end with willRetry", changing(session("ATMetaR"), 5, () => ({ willRetry: false }))],
    ["retry", "should be attempt 1", changing(session("ATMetaR"), 6, () => ({ attempt: 2 }))],
    ["retry", "no retry has started", session("ATMmrtaz")],
    ["retry", "no retry came", changing(session("ATMetaz"), 5, () => ({ willRetry: true }))],
    ["retry", "no auto_retry_end", session("ATMetaRATMmtaz")],
    ["compaction", "before it has not ended", session("CC")],
    ["compaction", "no compaction has started", session("S")],
    ["compaction", "a compaction has not ended", session("C")],
    ["compaction", "a compaction has not ended", session("ATMmtaCz")],
    ["settled", "no agent_settled", session("ATMmta")],
    ["settled", "the run has not ended", session("ATz")],
    ["settled", "already settled", session("ATMmtazz")],
  ])("%# finds a breach of %s: %s", (rule, problem, events) => {
    const violation = findViolation(events);
    expect(violation?.message).toContain(problem);
    expect(violation.rule).toBe(rule);
  });

  it.each([
    ["at the next event", 3],
    ["long afterwards", 5],
  ])("finds a snapshot that is changed %s", async (_when, changeAt) => {
    const events = stream("s[ww]d");
    function* changingOne() {
      for (const [index, event] of events.entries()) {
        if (index === changeAt) events[2].partial.content[0].text += "!";
        yield event;
      }
    }
    await expect(collect(from(changingOne()).pipe(verifyProtocol()))).rejects.toMatchObject({ rule: "immutable" });
  });

  it("finds an error notification, and keeps it as the cause", async () => {
    const cause = new Error("boom");
    const source = concat(
      of(TEXT[0]),
      throwError(() => cause),
    ).pipe(verifyProtocol());
    await expect(collect(source)).rejects.toMatchObject({ rule: "no-error", index: 1, cause });
  });

  it("holds events to the layer that it is told", () => {
    expect(findViolation(TOOL_RUN, "session").rule).toBe("retry");
    expect(findViolation(TEXT, "agent").rule).toBe("shape");
    expect(() => findViolation(TEXT, "provider")).toThrow('not "provider"');
  });

  it("errors at the offending event, and releases the source", () => {
    runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold(...streamMarbles("s[w-d-|"));
      expectObservable(source.pipe(verifyProtocol())).toBe("s[w-#", undefined, expect.objectContaining({ index: 3 }));
      expectSubscriptions(source.subscriptions).toBe("^---!");
    });
  });

  it("lets a subscriber leave early", () => {
    runMarbles(({ cold, expectObservable }) => {
      expectObservable(cold(...streamMarbles("s[ww]d|")).pipe(verifyProtocol()), "^--!").toBe("s[w");
    });
  });

  it("does not gather the blocks of each snapshot when there are very many", async () => {
    const { model, streamFn } = createFaux({ responses: [Array(300).fill("word")] });
    const events = await collect(streamFn(model, { messages: [] }));
    const reads = jest.spyOn(events.at(-3).partial, "content", "get");
    expect(events).toFollowProtocol();
    expect(reads).not.toHaveBeenCalled();
  });
});

describe("matchers", () => {
  it("point at the event that breaks the protocol", () => {
    expect(() => expect(without(TEXT, 4)).toFollowProtocol()).toThrow(
      [
        'Event 4 (done) breaks the rule "blocks": a block is still open.',
        "",
        "events    s[wwd",
        "              ^",
      ].join("\n"),
    );
    expect(without(TEXT, 4)).not.toFollowProtocol();
    expect(() => expect(TEXT).not.toFollowProtocol()).toThrow("should not");
  });

  it("compare the order of events with a diagram", async () => {
    const events = await collect(from(TEXT).pipe(toAgentEvents()));
    expect(events).toMatchDiagram("AT M[ww]m (ta|)");
    expect(() => expect(events).toMatchDiagram("ATM[w]mta")).toThrow(
      [
        "Event 5 differs: expected ] (text_end), but got w (text_delta).",
        "",
        "expected  ATM[w]mta",
        "actual    ATM[ww]mta",
        "               ^",
      ].join("\n"),
    );
  });

  it("refuse an Observable, even under not", () => {
    expect(() => expect(of()).not.toFollowProtocol()).toThrow("array of events");
  });
});
