import assert from "node:assert/strict";
import { from, lastValueFrom, map, tap, toArray } from "rxjs";
import { createFaux, text, toolCall } from "rx-assistant/testing";
import {
  agentLoop,
  createRunRegistry,
  fromWire,
  startRun,
  toAgUiEvents,
  toUiMessageChunks,
  toWire,
} from "rx-assistant";
import { medianCpuMs, printHead, printRow, rounded } from "../measure.mjs";
import { prose, serve, textIn } from "./serving.mjs";

const ECHO = { name: "echo", description: "Echoes", parameters: { type: "object" }, execute: (id) => id };
const all = (source) => lastValueFrom(source.pipe(toArray()));

/** Each gives the responses of a run, at a usual size for a scale of 1. */
const SHAPES = {
  "20 KB of text": (scale) => [prose(20_000 * scale)],
  "a 20 KB argument": (scale) => [toolCall("echo", { text: prose(20_000 * scale) }), "Done"],
  "200 blocks": (scale) => [Array.from({ length: 200 * scale }, () => text(prose(20)))],
  "50 turns": (scale) => [...Array.from({ length: 50 * scale }, () => [prose(40), toolCall("echo")]), "Done"],
};

function eventsOf(responses) {
  return all(agentLoop("Hi", { messages: [], tools: [ECHO] }, { ...createFaux({ responses }), maxTurns: Infinity }));
}

/** Each path carries the events, checks what arrives, and gives the bytes that it took. */
async function throughWire(events) {
  let bytes = 0;
  const arrived = await all(
    from(events).pipe(
      toWire(),
      map((record) => JSON.stringify(record)),
      tap((line) => (bytes += line.length)),
      map((line) => JSON.parse(line)),
      fromWire(),
    ),
  );
  assert.equal(arrived.length, events.length);
  assert.equal(textIn(arrived), textIn(events));
  return bytes;
}

const throughBridge = (bridge, deltaType) => async (events) => {
  const chunks = await all(from(events).pipe(bridge));
  assert.equal(chunks.map(({ type, delta }) => (type === deltaType ? delta : "")).join(""), textIn(events));
  return JSON.stringify(chunks).length;
};

const throughRegistry = (store) => async (events) => {
  let socket;
  const runs = createRunRegistry({ store: store.create() });
  const { url, close } = await serve(
    runs,
    () => from(events),
    (response) => (socket = response.socket),
  );
  const arrived = await all(startRun(url));
  await close();
  assert.equal(textIn(arrived), textIn(events));
  assert.deepEqual(arrived.at(-1), { type: "agent_settled" });
  return socket.bytesWritten;
};

/** Bytes and CPU time, of sender and receiver together, at a usual size and at ten times it. */
export async function measureGrowth(stores) {
  const paths = {
    "`toWire`, `fromWire`": throughWire,
    "Served from memory": throughRegistry(stores.memory),
    "Served from Redis": throughRegistry(stores.Redis),
    "`toAgUiEvents`": throughBridge(toAgUiEvents({ threadId: "t", runId: "r" }), "TEXT_MESSAGE_CONTENT"),
    "`toUiMessageChunks`": throughBridge(toUiMessageChunks(), "text-delta"),
  };
  printHead("Growth", "KB", "At ten times", "Ratio", "CPU, ms", "At ten times", "Ratio");
  const cellsOf = ([usual, large]) => [rounded(usual), rounded(large), `${(large / usual).toFixed(1)}x`];
  for (const [shape, responsesAt] of Object.entries(SHAPES)) {
    const sizes = [await eventsOf(responsesAt(1)), await eventsOf(responsesAt(10))];
    for (const [path, carry] of Object.entries(paths)) {
      const kilobytes = [];
      const times = [];
      // The large size goes first, to warm the code up for the small one.
      for (const events of sizes.toReversed()) {
        kilobytes.unshift((await carry(events)) / 1000);
        times.unshift(await medianCpuMs(() => carry(events)));
      }
      printRow(`${path}: ${shape}`, ...cellsOf(kilobytes), ...cellsOf(times));
      assert.ok(kilobytes[1] < 11 * kilobytes[0], "Bytes must be linear in the answer.");
    }
  }
}
