// Measures sessions and the test kit of the built package: npm run build && node bench/features.mjs [PART OF A NAME]
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { from, lastValueFrom, of, toArray } from "rxjs";
import { fileStore, readSessionFile } from "../dist/esm/adapters/node/index.js";
import { createFaux, replay, toolCall, toRecording, verifyProtocol } from "../dist/esm/adapters/testing/index.js";
import { agentLoop, createSession, memoryStore, textOf, toState } from "../dist/esm/index.js";
import { times } from "./data.mjs";
import { cpuMs, isWanted, median, medianCpuMs, printHead, printRow, rounded } from "./measure.mjs";

const PI_SESSIONS = new URL(
  "../spec/interop/node_modules/@earendil-works/pi-coding-agent/dist/core/session-manager.js",
  import.meta.url,
);
const SENTENCE = "The quick brown fox jumps over the lazy dog. ";
const ECHO = { name: "echo", description: "Echoes", parameters: { type: "object" }, execute: (id) => id };

const folder = mkdtempSync(join(tmpdir(), "rx-assistant-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let files = 0;
const newPath = () => join(folder, `${files++}.jsonl`);

const all = (source) => lastValueFrom(source.pipe(toArray()));

const { model, streamFn: answerOnce } = createFaux({ responses: [SENTENCE.repeat(10)], chunkSize: 1000 });
const ANSWER_EVENTS = await all(answerOnce(model, { messages: [] }));
const ANSWER = ANSWER_EVENTS.at(-1).message;

/** A provider that takes the history and no more, so that what is timed is the session. */
function streamFn(_model, { messages }) {
  assert.ok(messages.length > 0);
  return of(...ANSWER_EVENTS);
}

/** Questions and answers, in turn. */
function entriesOf(count) {
  const id = (index) => index.toString(16).padStart(8, "0");
  return times(count, (index) => ({
    type: "message",
    id: id(index),
    parentId: index === 0 ? null : id(index - 1),
    timestamp: new Date(index).toISOString(),
    message: index % 2 ? ANSWER : { role: "user", content: [{ type: "text", text: SENTENCE }], timestamp: index },
  }));
}

function fileOf(count) {
  const path = newPath();
  const lines = [{ ...memoryStore().header, cwd: folder }, ...entriesOf(count)].map((record) => JSON.stringify(record));
  writeFileSync(path, `${lines.join("\n")}\n`);
  return path;
}

function eventsOf(responses, chunkSize = 4) {
  const config = { ...createFaux({ responses, chunkSize }), maxTurns: Infinity };
  return all(agentLoop("Hi", { messages: [], tools: [ECHO] }, config));
}

const calls = (count) => times(count, () => toolCall("echo"));

async function promptInTurn(session, count) {
  const before = session.state.messages.length;
  for (let index = 0; index < count; index++) await session.prompt(SENTENCE);
  await session.close();
  assert.equal(session.state.messages.length, before + 2 * count);
  assert.equal(session.lastAssistantText(), textOf(ANSWER));
}

async function runTools(responses, count, options) {
  const session = createSession({ ...createFaux({ responses }), tools: [ECHO], maxTurns: Infinity, ...options });
  assert.equal(textOf(await session.prompt("Hi")), "Done");
  assert.equal(session.stats().toolResults, count);
}

// Each takes a size, does its set-up, and gives the work to time.
const SESSIONS = {
  "Open a file, entries": [1000, openFile],
  "Open a memory store, entries": [
    1000,
    (size) => {
      const entries = entriesOf(size);
      return () => assert.equal(createSession({ model, store: memoryStore(entries) }).state.messages.length, size);
    },
  ],
  "Prompts in memory": [200, (size) => () => promptInTurn(createSession({ model, streamFn }), size)],
  "Prompts in a file": [
    200,
    (size) => () => promptInTurn(createSession({ model, streamFn, store: fileStore(newPath()) }), size),
  ],
  "Prompts queued during a run": [
    100,
    (size) => async () => {
      let held = Promise.resolve().then(() => (held = undefined));
      const session = createSession({ model, streamFn, whenReady: () => held });
      await Promise.all(times(size, () => session.prompt(SENTENCE)));
      assert.equal(session.state.messages.length, 2 * size);
    },
  ],
  "Entries appended to a file": [
    2000,
    (size) => async () => {
      const session = createSession({ model, store: fileStore(newPath()) });
      for (let index = 0; index < size; index++) session.appendEntry("note", { index });
      await session.close();
      assert.equal(readSessionFile(session.path).length, size);
    },
  ],
  "Parallel tool calls": [200, (size) => () => runTools([calls(size), "Done"], size)],
  "Turns of a tool loop": [100, (size) => () => runTools([...calls(size), "Done"], size)],
  "Compaction, messages": [
    1000,
    (size) => {
      const entries = entriesOf(size);
      return async () => {
        const store = memoryStore(entries);
        const session = createSession({ model: { ...model, contextWindow: 16_000 }, streamFn, store });
        const { result } = await session.compact();
        assert.equal(session.messages.length, size - result.summarizedMessages + 1);
      };
    },
  ],
};

function openFile(size) {
  const path = fileOf(size);
  return async () => {
    const session = createSession({ model, store: fileStore(path) });
    assert.equal(session.messages.length, size);
    await session.close();
  };
}

const SHAPES = {
  deltas: [10_000, (size) => ["word".repeat(size)]],
  "blocks in a message": [1000, (size) => [times(size, () => "word")]],
  "parallel calls": [200, (size) => [calls(size), "Done"]],
  turns: [200, (size) => [...calls(size), "Done"]],
};

// Each takes a run's script and its events, and gives the work to time.
const CONSUMERS = {
  "Faux provider and loop": (script, events) => async () =>
    assert.equal((await eventsOf(script)).length, events.length),
  "`toState`": (_, events) => async () =>
    assert.equal((await lastValueFrom(from(events).pipe(toState()))).messages.length, events.at(-1).messages.length),
  "`verifyProtocol`": (_, events) => async () =>
    assert.equal(await lastValueFrom(from(events).pipe(verifyProtocol())), events.at(-1)),
  "Record and replay": (_, events) => async () => {
    const recording = await lastValueFrom(from(events).pipe(toRecording()));
    assert.equal((await all(replay(recording, { speed: Infinity }))).length, events.length);
  },
};

async function growth(name, size, prepare) {
  if (!isWanted(name)) return;
  // The larger goes first, so that the smaller is not timed on cold code.
  const large = await medianCpuMs(await prepare(size * 10));
  const small = await medianCpuMs(await prepare(size));
  printRow(name, rounded(size), `${rounded(small)} ms`, `${rounded(large)} ms`, `${(large / small).toFixed(1)}x`);
}

/** The CPU time from the first delta of an answer to its last, for each delta. */
async function microsecondsPerDelta(history) {
  const DELTAS = 50_000;
  const faux = createFaux({ responses: () => "word".repeat(DELTAS) });
  const session = createSession({ ...faux, store: memoryStore(entriesOf(history)) });
  const samples = [];
  let started;
  session.events$.subscribe(({ assistantMessageEvent }) => {
    if (assistantMessageEvent?.type === "text_start") started = cpuMs();
    if (assistantMessageEvent?.type === "text_end") samples.push(((cpuMs() - started) * 1000) / DELTAS);
  });
  for (let run = 0; run < 9; run++) assert.equal(textOf(await session.prompt("Hi")).length, 4 * DELTAS);
  return median(samples);
}

async function microsecondsPerPrompt(history) {
  const PROMPTS = 100;
  const entries = entriesOf(history);
  const samples = [];
  for (let run = 0; run < 9; run++) {
    const session = createSession({ model, streamFn, store: memoryStore(entries) });
    const started = cpuMs();
    await promptInTurn(session, PROMPTS);
    samples.push(((cpuMs() - started) * 1000) / PROMPTS);
  }
  return median(samples);
}

printHead("CPU time", "n", "At n", "At 10n", "Ratio");
for (const [name, [size, prepare]] of Object.entries(SESSIONS)) await growth(name, size, prepare);
for (const [consumer, prepare] of Object.entries(CONSUMERS)) {
  for (const [shape, [size, scriptOf]] of Object.entries(SHAPES)) {
    await growth(`${consumer}, ${shape}`, size, async (n) => prepare(scriptOf(n), await eventsOf(scriptOf(n))));
  }
}

printHead("CPU time after a history of", "10 messages", "1,000", "10,000");
for (const [name, measure] of Object.entries({
  "One delta": microsecondsPerDelta,
  "One prompt": microsecondsPerPrompt,
})) {
  if (!isWanted(name)) continue;
  await measure(10);
  const figures = [];
  for (const history of [10, 1000, 10_000]) figures.push(`${rounded(await measure(history))} µs`);
  printRow(name, ...figures);
}

if (!existsSync(PI_SESSIONS)) {
  console.log("\nPi's SessionManager is not compared. To install it, run `npm ci` in spec/interop.");
} else if (isWanted("Open a file beside Pi")) {
  const { SessionManager } = await import(PI_SESSIONS);
  printHead("CPU time to open a file of", "rx-assistant", "Pi's `SessionManager`", "Ours / Pi's");
  for (const size of [1000, 10_000, 100_000]) {
    const path = fileOf(size);
    const ours = await medianCpuMs(openFile(size));
    const pi = await medianCpuMs(() =>
      assert.equal(SessionManager.open(path, folder).buildSessionContext().messages.length, size),
    );
    printRow(`${rounded(size)} entries`, `${rounded(ours)} ms`, `${rounded(pi)} ms`, (ours / pi).toFixed(2));
  }
}
