import { map, of } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import { toAgentEvents, toSessionEvents, toTextDeltas } from "rx-assistant";
import { agentMarbles, assertMarbles, atFrames, diagramOf, eventsOf, marbleValues } from "rx-assistant/testing";
import { createFaux, matchers } from "rx-assistant/testing";
import { rateLimit, runMarbles, sessionMarbles, streamMarbles, text, thinking, toolCall } from "rx-assistant/testing";

const deltasOf = (events) => events.flatMap((event) => event.delta ?? []);

describe("eventsOf", () => {
  it.each([
    ["stream", "s[w]{h}<j>d", 11],
    ["agent", "ATUuM<j>mXpxOota", 10],
    ["session", "ATM<j>mXpxOotaRrCSYycqnil$z", 23],
  ])("makes one event for each marble of the %s layer", (layer, diagram, types) => {
    const events = eventsOf(layer, diagram);
    expect(diagramOf(events)).toBe(diagram);
    expect(new Set(events.map(({ type }) => type)).size).toBe(types);
  });

  it("names a layer that there is not", () => {
    expect(() => eventsOf("s[w]d")).toThrow('The layer must be "stream"');
  });

  it("reads a diagram as toMatchDiagram does", () => {
    const diagram = "s 10ms [w-w] 1m (d|)";
    expect(matchers.toMatchDiagram(eventsOf("stream", diagram), diagram).pass).toBe(true);
  });

  it("makes up content, and gives each event its own snapshot", () => {
    const events = eventsOf("stream", "s[ww]<jj>d");
    expect(events.slice(1, 5).map(({ partial }) => partial.content[0].text)).toEqual(["", "one", "one two", "one two"]);
    expect(events.at(-1)).toMatchObject({
      reason: "toolUse",
      message: { content: [{}, { arguments: { query: "one two" } }] },
    });
  });

  it("spreads given content over the deltas, in whole characters", () => {
    const events = eventsOf("stream", "s{h}[www]<jj>d", [thinking("Hm"), "a😀😀😀", toolCall("add", { a: 1 })]);
    expect(deltasOf(events)).toEqual(["Hm", "a😀", "😀", "😀", '{"a"', ":1}"]);
    expect(deltasOf(eventsOf("stream", "s[ww]d", text("H", "ello")))).toEqual(["H", "ello"]);
  });

  it("takes a failure from the script", () => {
    expect(eventsOf("stream", "e", rateLimit(5))[0].error.failure).toMatchObject({
      kind: "rate_limit",
      retryAfterMs: 5,
    });
  });

  it("gives each response of a run its own content, and tool events the ids of the calls", () => {
    const events = eventsOf("agent", "ATM<>mXxOotTM[w]mta", toolCall("now"), "Noon");
    expect(events.at(-1).messages).toMatchObject([
      { content: [{ id: "call_1", name: "now" }] },
      { toolCallId: "call_1", toolName: "now" },
      { content: [{ text: "Noon" }] },
    ]);
  });

  it("assumes what a diagram leaves out", () => {
    const events = eventsOf("agent", "ww");
    expect(events.map(({ message }) => message.content[0].text)).toEqual(["one", "one two"]);
  });

  it.each([
    ["stream", "s-A", [], "the stream layer's marbles are"],
    ["agent", "A-z", [], "the agent layer's marbles are"],
    ["stream", "sdw", [], "already ended"],
    ["stream", "s-s", [], "already started"],
    ["stream", "s-[www]", ["Hi"], 'drawn with 3 deltas, which "Hi" does not fit'],
    ["stream", "s-[]", ["Hi"], "drawn with 0 deltas"],
    ["stream", "s-[w]", [text("H", "i")], "drawn with 1 deltas"],
    ["agent", "ATX", [], "no tool call"],
    ["agent", "ATt", [], "no response"],
  ])("points at what cannot be drawn in %s %s", (layer, diagram, responses, problem) => {
    expect(() => eventsOf(layer, diagram, ...responses)).toThrow(problem);
    expect(() => eventsOf(layer, diagram, ...responses)).toThrow(`${diagram}\n  ^`);
  });
});

describe("marbles", () => {
  it("keep RxJS's timing, as input and as expectation", () => {
    runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold(...streamMarbles("1s s 1.5s ([w) 1m w]-d|"));
      expectObservable(source).toBe("1000ms s 1500ms ([w) 60s w]-d|");
      expectSubscriptions(source.subscriptions).toBe("^ 62508ms !");
    });
  });

  it("work with hot sources and on every layer", () => {
    runMarbles(({ cold, hot, expectObservable }) => {
      expectObservable(hot(...streamMarbles("s[w^-w]d|", text("a", "b"))).pipe(toTextDeltas())).toBe("--b--|");
      expectObservable(cold(...agentMarbles("ATM[w]mta---|")).pipe(toSessionEvents())).toBe("ATM[w]mt(az)|");
      expectObservable(cold(...sessionMarbles("q-#"))).toBe("q-#");
    });
  });

  it("give the events that the real operators do, under an ordinary TestScheduler", () => {
    new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(({ cold, expectObservable }) => {
      const source = cold(...streamMarbles("s----[ww]d|"));
      expectObservable(source.pipe(toAgentEvents())).toBe(...agentMarbles("(ATM)[ww](mta|)"));
    });
  });

  it("match some fields of an event, or of the event inside an update", () => {
    const values = marbleValues({ 1: { delta: "one" }, 2: { message: { stopReason: expect.any(String) } } });
    runMarbles(({ cold, expectObservable }) => expectObservable(cold(...agentMarbles("M[w]m"))).toBe("M[1]2", values));
  });

  it("are written from frames by atFrames", () => {
    expect(atFrames({ 0: "AT Uu", 6: "M", 1000: "m|" })).toBe("(ATUu)M 993ms (m|)");
    expect(() => atFrames({ 0: "ATM", 4: "w" })).toThrow("lasts until frame 5");
  });
});

describe("assertMarbles", () => {
  const compare = (diagram, expected, values?) => () =>
    runMarbles(({ cold, expectObservable }) =>
      expectObservable(cold(...streamMarbles(diagram))).toBe(expected, values),
    );

  it("prints both diagrams aligned, and names the first difference", () => {
    expect(compare("s([w)w]d|", "s([w)]d|")).toThrow(
      [
        'Expected ] (text_end) at frame 5, but got w (text_delta {"contentIndex":0,"delta":" two"}) at frame 5.',
        "",
        "ms        0  1   5  6  7  8",
        "expected  s  [w  ]  d  |",
        "actual    s  [w  w  ]  d  |",
        "                 ^",
      ].join("\n"),
    );
  });

  it.each([
    ["s-[", "s[", "Expected [ (text_start) at frame 1, but got [ (text_start"],
    ["s", "s|", "Expected completion at frame 1, but got nothing more."],
    ["s|", "s", "Expected nothing more, but got completion at frame 1."],
    ["s#", "s|", 'but got an error ("error") at frame 1.'],
    ["b", "e", "but got b (aborted"],
  ])("tells %s from %s", (diagram, expected, message) => {
    expect(compare(diagram, expected)).toThrow(message);
  });

  it("fails on a field that differs, and on a marble that the values lack", () => {
    expect(compare("w", "1", marbleValues({ 1: { delta: "uno" } }))).toThrow('Expected {"delta":"uno"} at frame 0');
    expect(compare("w", "w", {})).toThrow("Expected undefined");
  });

  it("names a field that differs deep within a value, and why a response failed", () => {
    const [{ partial }] = eventsOf("stream", "w");
    expect(compare("w", "1", { 1: { partial: { ...partial, content: [{ text: "uno" }] } } })).toThrow(
      'Its .partial.content[0].text is "one", not "uno".',
    );
    expect(compare("e", "d")).toThrow('got e (error {"reason":"error","errorMessage":"Internal server error."}) at');
  });

  it("expects a provider's events from a diagram, and their usage only if that is scripted", () => {
    const check = (response) => () =>
      runMarbles(({ expectObservable }) => {
        const { model, streamFn } = createFaux({ responses: [toolCall("f", { usage: 1 })], chunkSize: 99 });
        const events$ = streamFn(model, { messages: [{ role: "user", content: "Hi" }] });
        expectObservable(events$).toBe(...streamMarbles("(s<j>d|)", response));
      });
    expect(check(toolCall("f", { usage: 1 }))).not.toThrow();
    expect(check(toolCall("f", { usage: 2 }))).toThrow("Its .delta is");
    expect(check({ content: toolCall("f", { usage: 1 }), usage: { input: 7 } })).toThrow("usage.input is 1, not 7.");
  });

  it("compares subscriptions", () => {
    expect(() =>
      runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
        const source = cold("a--|");
        expectObservable(source).toBe("a--|");
        expectSubscriptions(source.subscriptions).toBe("^-!");
      }),
    ).toThrow("Expected an unsubscription at frame 2, but got an unsubscription at frame 3.");
  });

  it.each([
    [{ a: 1, b: 2 }, { a: 1 }],
    [[1, 2], [1]],
    [new Date(1), new Date(2)],
    [new Map([[1, 2]]), new Map([[1, 3]])],
    [new Set([1]), [1]],
    [new Error("a"), new Error("b")],
    [/a/, /b/],
    ["1", 1],
    [null, {}],
  ])("compares other values whole: %p and %p", (actual, expected) => {
    const check = (value) => () => runMarbles((run) => run.expectObservable(of(actual)).toBe("(x|)", { x: value }));
    expect(check(actual)).not.toThrow();
    expect(check(expected)).toThrow("Expected");
  });

  it("shows only the neighbourhood of a difference, with control characters spelled out", () => {
    const run = () =>
      new TestScheduler(assertMarbles).run(({ cold, expectObservable }) => {
        const source = cold(`${"a".repeat(500)}b`).pipe(map((value) => (value === "b" ? "\x9b2J" : value)));
        expectObservable(source).toBe("a".repeat(501));
      });
    expect(run).toThrow('but got "\\u{9b}2J" at frame 500.\n\nms        460');
  });
});
