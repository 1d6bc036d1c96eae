import { filter, finalize, from, lastValueFrom, NEVER, of, skip, startWith, Subject, throwError, toArray } from "rxjs";
import { createFaux, cutAfter, eventsOf, stall, text, thinking, toolCall } from "rx-assistant/testing";
import { renderToTerminal } from "../../../adapters/terminal/renderToTerminal.js";
import { TerminalView } from "../../../adapters/terminal/TerminalView.js";
import { EMPTY_STATE } from "../../../lib/sessionState.js";
import { agentLoop } from "../../../operators/agentLoop.js";
import { createSession } from "../../../operators/createSession.js";
import { toAgentEvents } from "../../../operators/toAgentEvents.js";
import { FakeTerminal } from "../../support/FakeTerminal.js";
import { Reader } from "../../support/Reader.js";

const tool = (execute) => ({ name: "look", description: "", parameters: { type: "object" }, execute });
const silent = (content) => ({ content, usage: { input: 0, output: 0 } });

function answer(response, options = {}) {
  const { model, streamFn } = createFaux({ responses: [response], ...options });
  return streamFn(model, { messages: [] }).pipe(toAgentEvents());
}

function watch(responses, options = {}, terminal = new FakeTerminal()) {
  const { model, streamFn } = createFaux({ responses, model: { id: "faux" } });
  const session = createSession({ model, streamFn, ...options });
  const shown = renderToTerminal(session.events$, { output: terminal });
  return { session, terminal, close: () => session.close().then(() => shown) };
}

/** Draws a frame after each event, and gives what each frame wrote. */
async function framesOf(events$, output) {
  const view = new TerminalView(output, EMPTY_STATE);
  return (await lastValueFrom(events$.pipe(toArray()))).map((event) => (view.receive(event), view.draw()));
}

beforeEach(() => jest.replaceProperty(process, "env", { TERM: "xterm" }));
afterEach(() => jest.restoreAllMocks());

describe("renderToTerminal", () => {
  it("shows thinking dimmed, text, a tool call with its result, and the cost", async () => {
    const cost = { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 };
    const usage = { input: 1000, output: 100 };
    const first = { content: [thinking("Hmm."), "Looking.", toolCall("look", { at: "sky" })], usage };
    const faux = createFaux({ responses: [first, { content: "Blue.", usage }], model: { cost } });
    const terminal = new FakeTerminal();
    const tools = [tool(() => "1\n2\n3\n4\n5\n6\n7")];
    await renderToTerminal(agentLoop("Colour?", { messages: [], tools }, faux), { output: terminal });

    expect((await terminal.lines()).join("\n")).toBe(`› Colour?

│ Hmm.

Looking.

✓ look {"at":"sky"}
  1
  2
  3
  4
  … 3 more lines

Blue.

· 2.0k in · 200 out · $0.0090`);
    expect((await terminal.cellOf("Hmm")).isDim()).toBeTruthy();
    expect((await terminal.cellOf("Blue")).isDim()).toBeFalsy();
  });

  it("wraps CJK and emoji by their width, when each delta is one code unit", async () => {
    const terminal = new FakeTerminal(9, 4);
    const deltas = "你好世界再见🎉🎉🎉🎉e\u0301x\r\nend".split("");
    for (const frame of await framesOf(answer(silent(text(...deltas))), terminal)) terminal.write(frame);
    expect((await terminal.lines()).slice(0, 4)).toEqual(["你好世界", "再见🎉🎉", "🎉🎉e\u0301x", "end"]);
  });

  it("leaves each line once in the scrollback when the answer is taller than the window", async () => {
    const terminal = new FakeTerminal(20, 5);
    const lines = Array.from({ length: 60 }, (_, n) => `line ${n}`);
    for (const frame of await framesOf(answer(silent(lines.join("\n"))), terminal)) terminal.write(frame);
    expect((await terminal.lines()).filter((line) => /line|Writing/.test(line))).toEqual(lines);
  });

  it("wraps the open row again after a resize, and leaves nothing behind", async () => {
    const { session, terminal, close } = watch([stall("one two three four five six")]);
    void session.prompt("Go");
    await terminal.shows("five six");
    await terminal.resize(14);
    await terminal.shows("Writing");
    await close();
    expect((await terminal.lines()).slice(0, 6)).toEqual([
      "› Go",
      "",
      "one two three",
      "four five six",
      "",
      "! Aborted.",
    ]);
  });

  it("obeys no control sequence from the user, the model, a tool or an error", async () => {
    const hostile = "\x1b[2J\x1b]0;owned\x07\x9b1A\rx\b\u202e";
    const responses = [
      [thinking(hostile), hostile, toolCall("look", { hostile }), toolCall(hostile)],
      new Error(hostile),
    ];
    const { session, terminal, close } = watch(responses, { tools: [tool(() => hostile)] }, new FakeTerminal(100));
    const onTitle = jest.fn();
    terminal.emulator.onTitleChange(onTitle);
    terminal.write("before\n");
    await session.prompt(hostile);
    await close();
    const lines = await terminal.lines();
    const shown = "␛[2J␛]0;owned␇<U+009B>1A␍x␈<U+202E>";
    expect(lines).toEqual(
      expect.arrayContaining(["before", ...["› ", "│ ", "", "  ", "✗ "].map((mark) => mark + shown)]),
    );
    expect(["\x07", "\x9b", "\b", "\u202e", "\x1b[2J"].filter((control) => terminal.written.includes(control))).toEqual(
      [],
    );
    expect(onTitle).not.toHaveBeenCalled();
  });

  it("writes no style under NO_COLOR", async () => {
    process.env.NO_COLOR = "1";
    const terminal = new FakeTerminal();
    await renderToTerminal(answer(silent([thinking("Hmm."), "Hi."])), { output: terminal });
    expect(await terminal.lines()).toEqual(["│ Hmm.", "", "Hi."]);
    expect(terminal.written).not.toMatch(/\[\d*m/);
  });

  it("writes plain, unwrapped text to a pipe", async () => {
    const [output, long] = [new Reader(), "word ".repeat(100)];
    await renderToTerminal(answer(silent([thinking("a\nb"), `${long}\x1b`, toolCall("look")])), { output });
    expect(output.text).toBe(`│ a\n│ b\n\n${long}␛\n\n· Not run: look\n`);
  });

  it("shows arguments as they stream", async () => {
    const { session, terminal, close } = watch([stall(toolCall("look", `{"text":"${"x".repeat(5000)} the end`))]);
    void session.prompt("Go");
    expect(await terminal.shows("the end")).toContain("○ look (5.0k) …xxxxxxxxxxxxxxxxx the end");
    await close();
  });

  it("shows a tool's progress until its result replaces it", async () => {
    const progress$ = new Subject();
    const { session, terminal, close } = watch([toolCall("look"), "Done."], { tools: [tool(() => progress$)] });
    const answered = session.prompt("Go");
    await terminal.shows("● look");
    progress$.next("half way");
    await terminal.shows("half way");
    progress$.next("all of it");
    progress$.complete();
    await answered;
    await close();
    expect((await terminal.lines()).slice(2, 6)).toEqual(["✓ look", "  all of it", "", "Done."]);
  });

  it("counts down to a retry", async () => {
    const { session, terminal, close } = watch([cutAfter(1, "Half an answer")], { retry: { baseDelayMs: 60_000 } });
    void session.prompt("Go");
    const countdown = async () => Number(/ in (\d+) s/.exec((await terminal.shows("Retry 1 of 3 in")).join())[1]);
    const first = await countdown();
    const later = Date.now() + 10_000;
    jest.spyOn(Date, "now").mockImplementation(() => later);
    while ((await countdown()) === first) await new Promise((resolve) => setTimeout(resolve, 20));
    expect(await countdown()).toBeLessThanOrEqual(first - 9);
    await close();
  });

  it("reports a compaction", async () => {
    const long = "long ".repeat(100);
    const { session, terminal, close } = watch([long, long, "Summary."], { compaction: { keepRecentTokens: 1 } });
    await session.prompt("One");
    await session.prompt("Two");
    await session.compact();
    await close();
    expect((await terminal.lines()).join(" ")).toMatch(/Compacted the history from \d+ tokens/);
  });

  it("shows the whole text when it joins a run halfway", async () => {
    const output = new Reader();
    await renderToTerminal(answer(silent("The whole of the answer.")).pipe(skip(6)), { output });
    expect(output.text).toBe("The whole of the answer.\n");
  });

  it("takes streaming text from the deltas, and reads only the length of a snapshot's", async () => {
    const update = (delta, length) => {
      const message = { role: "assistant", content: [{ type: "text", text: { length } }] };
      return {
        type: "message_update",
        message,
        assistantMessageEvent: { type: "text_delta", contentIndex: 0, delta, partial: message },
      };
    };
    const output = new FakeTerminal();
    await renderToTerminal(of(update("one ", 4), update("two ", 8), update("three", 13)), { output });
    expect(await output.lines()).toEqual(["one two three"]);
  });

  it("shows a response that came without deltas", async () => {
    const output = new Reader();
    await renderToTerminal(answer(silent("Whole.")).pipe(filter(({ type }) => type !== "message_update")), { output });
    expect(output.text).toBe("Whole.\n");
  });

  it("removes the live rows when the source fails", async () => {
    const output = new FakeTerminal();
    const source = throwError(() => new Error("broken")).pipe(startWith({ type: "agent_start" }));
    await expect(renderToTerminal(source, { output })).rejects.toThrow("broken");
    expect(await output.lines()).toEqual([]);
  });

  it("unsubscribes when the reader leaves", async () => {
    const [output, teardown] = [new Reader(), jest.fn()];
    const shown = renderToTerminal(NEVER.pipe(finalize(teardown)), { output });
    output.destroy();
    await shown;
    expect(teardown).toHaveBeenCalled();
  });

  it.each([
    ["one endless line", "x".repeat(50_000)],
    ["a huge argument", { type: "toolCall", name: "look", arguments: { text: "x".repeat(50_000) } }],
  ])("writes small frames throughout %s", async (_, block) => {
    const frames = await framesOf(answer(silent(block), { chunkSize: 50 }), new FakeTerminal());
    expect(frames.length).toBeGreaterThan(1000);
    expect(Math.max(...frames.map((frame) => frame.length))).toBeLessThan(300);
  });
});

it.each(["s[w]d", "e"])("says what the provider's stream %s lacks, rather than show nothing", async (diagram) => {
  const shown = renderToTerminal(from(eventsOf("stream", diagram)), { output: new FakeTerminal() });
  await expect(shown).rejects.toThrow("toAgentEvents()");
});
