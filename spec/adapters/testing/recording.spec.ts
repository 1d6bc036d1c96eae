import { readFileSync } from "node:fs";
import { join } from "node:path";
import { from, lastValueFrom, map, timer, timestamp, toArray } from "rxjs";
import { agentLoop, throttleRender, toSessionEvents } from "rx-assistant";
import { createFaux, createReplay, eventsOf, matchers, rateLimit, replay, runMarbles } from "rx-assistant/testing";
import { text, thinking, toolCall, toRecording } from "rx-assistant/testing";

expect.extend(matchers);

const FIXTURE = readFileSync(join(__dirname, "fixtures/recording-v1.jsonl"), "utf8");
const tools = [{ name: "look", description: "", parameters: {}, execute: () => timer(7).pipe(map(() => "Sunny")) }];
const run = (config) => agentLoop("Weather?", { messages: [], tools }, config);
const scripted = () => {
  const first = { content: [thinking("Let me see.", "sig"), toolCall("look", { city: "Zürich" })], interleave: true };
  return createFaux({ responses: [first, "Sunny ☀️"], intervalMs: 3, delayMs: 20 });
};

/** The last value of a source, in virtual time. */
function lastOf(source) {
  let last;
  runMarbles(() => source().subscribe((value) => (last = value)));
  return last;
}
const timed = (source) => lastOf(() => source().pipe(timestamp(), toArray()));
const recordOf = (events, options?) => lastOf(() => from(events).pipe(toRecording(options)));
const eventsIn = (recording) => lastOf(() => replay(recording).pipe(toArray()));

describe("a recording", () => {
  it.each([
    ["a stream", () => scripted().streamFn(scripted().model, { messages: [] })],
    ["a run", () => run(scripted())],
    ["a throttled session", () => run(scripted()).pipe(toSessionEvents(), throttleRender())],
    ["a failure", () => run(createFaux({ responses: [rateLimit(5)], delayMs: 9 }))],
  ])("of %s replays the same events at the same times", (_name, source) => {
    const recording = lastOf(() => source().pipe(toRecording()));
    expect(timed(() => replay(recording))).toEqual(timed(source));
    expect(recording).toMatch(/^[ -~\n]+$/);
  });

  it("serves its responses to a new run, with their timing", async () => {
    const provider = createReplay(lastOf(() => run(scripted()).pipe(toRecording())));
    expect(timed(() => run(provider))).toEqual(timed(() => run(scripted())));
    expect((await provider.streamFn(provider.model, { messages: [] }).result()).errorMessage).toContain("run out");
  });

  it("of version 1 plays in virtual time, at any speed, and stops when it is left", () => {
    runMarbles(({ expectObservable }) => {
      expectObservable(replay(FIXTURE)).toBe("s-[-w-w-]-(d|)");
      expectObservable(replay(FIXTURE, { speed: 2 })).toBe("s[ww](d|)");
      expectObservable(replay(FIXTURE, { speed: Infinity })).toBe("(s[ww]d|)");
      expectObservable(replay(FIXTURE), "^--!").toBe("s-[");
    });
    expect(() => replay(FIXTURE, { speed: 0 })).toThrow("speed must be above 0");
  });

  it("plays in real time", async () => {
    const events = await lastValueFrom(replay(FIXTURE).pipe(toArray()));
    expect(events.at(-1).message.content).toEqual([{ type: "text", text: "Grüezi 👋" }]);
  });

  it("grows in proportion to the answer", () => {
    const sizeOf = (deltas) => recordOf(eventsOf("agent", `ATM[${"w".repeat(deltas)}]mta`)).length;
    expect(sizeOf(2000) / 2000).toBeLessThan(160);
  });

  it.each([
    ["a byte order mark", `\ufeff${FIXTURE}`],
    ["CRLF", FIXTURE.replaceAll("\n", "\r\n")],
    ["CR", FIXTURE.replaceAll("\n", "\r")],
    ["blank lines and spaces", `\n${FIXTURE.replaceAll("\n", " \n\n\t")}`],
    ["no last line end", FIXTURE.trim()],
    ["characters unescaped", FIXTURE.replace(/.+/g, (line) => JSON.stringify(JSON.parse(line)))],
  ])("is the same when saved with %s", (_name, variant) => {
    expect(eventsIn(variant)).toEqual(eventsIn(FIXTURE));
  });

  it.each([
    ["", "not a recording"],
    [Buffer.from(FIXTURE), 'the encoding "utf8"'],
    [Buffer.from(FIXTURE, "utf16le").toString(), "Line 1 of the recording is not a JSON object"],
    [FIXTURE.replace('"version":1', '"version":2'), "of version 2"],
    [FIXTURE.replace(/.*\n$/, ""), "cut short"],
    [FIXTURE.slice(0, -5), "Line 8 of the recording is not a JSON object"],
    [FIXTURE + FIXTURE, "Line 8 of the recording has no event"],
    [FIXTURE.replace('"at":4', '"at":"4"'), 'Line 4 of the recording has the time "4"'],
    [FIXTURE.replace('"at":4', '"at":1'), "a number from 2 up"],
    [FIXTURE.replace("text_start", "message_update"), "Line 3 of the recording has a malformed event"],
  ])("that is damaged is refused with the cause %#", (damaged, cause) => {
    expect(() => replay(damaged)).toThrow(cause);
  });

  describe("masks", () => {
    const key = `sk-ant-${"k3y".repeat(9)}`;
    afterEach(() => delete process.env.MADE_UP_API_KEY);

    it.each([
      ["a key of a known form", key, {}],
      ["a secret that it is told", "hunter2", { secrets: [undefined, "hunter2"] }],
      ["a key in the environment", "from.the(environment", {}],
    ])("%s, even split between deltas", (_name, secret, options) => {
      process.env.MADE_UP_API_KEY = "from.the(environment";
      const content = [
        text("Use ", secret.slice(0, 3), `${secret.slice(3)} now`),
        toolCall("call", { a: `\n${secret}` }),
      ];
      const recording = recordOf(eventsOf("agent", "ATM[www]<jjjjjj>mXxOota", content), options);
      const events = eventsIn(recording);
      expect(recording).not.toContain(secret.slice(3));
      expect(events).toFollowProtocol();
      expect(events.at(-1).messages[0].content[0].text).toBe(`Use ${"*".repeat(secret.length)} now`);
    });

    it("the value of a field such as password, wherever else it is", () => {
      const content = [
        "I use correct horse.",
        toolCall("logIn", { user: "task-of-an-ordinary-length-name", password: "correct horse" }),
      ];
      const recording = recordOf(eventsOf("stream", "s[w]<jjj>d", content));
      expect(recording).not.toContain("horse");
      expect(recording).toContain("task-of-an-ordinary-length-name");
    });
  });
});
