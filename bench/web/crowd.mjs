import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { lastValueFrom, toArray } from "rxjs";
import { Agent } from "undici";
import { createFaux } from "rx-assistant/testing";
import { agentLoop, createRunRegistry, startRun } from "rx-assistant";
import { cpuMs, printHead, printRow, rounded } from "../measure.mjs";
import { prose, serve, textIn } from "./serving.mjs";

const KEEP_MS = 10_000;
const answerTo = (name) => `${name}: ${prose(400)}`;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** Seeded, so that every run of the benchmark draws the same numbers. */
function randomNumbers(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** Cuts two connections in three, each at a random byte, which may be the first or one inside an event. */
function cutAtRandom(response, random, onCut) {
  if (random() < 1 / 3) return;
  let left = Math.floor(random() * 2000);
  const write = response.write.bind(response);
  response.write = (text) => {
    if (left < 0) return true;
    const part = Buffer.from(text).subarray(0, left);
    if ((left -= Buffer.byteLength(text)) >= 0) return write(part);
    onCut();
    return write(part, () => response.destroy());
  };
}

/** Runs `count` runs at once to their ends, waits for their logs to expire, and gives the registry still open. */
async function runCrowd(store, count) {
  const random = randomNumbers(7);
  const runs = createRunRegistry({ store: store.create(), keepFinishedMs: KEEP_MS });
  const everyone = Promise.withResolvers();
  let [requests, cuts] = [0, 0];
  const start = (run, { headers }) => {
    if (++requests === count) everyone.resolve();
    // No answer begins until all the runs are going on.
    const responses = [() => everyone.promise.then(() => answerTo(headers["x-name"]))];
    return agentLoop("Hi", { messages: [] }, { ...createFaux({ responses, chunkSize: 8, intervalMs: 50 }), ...run });
  };
  const { url, close } = await serve(runs, start, (response) => cutAtRandom(response, random, () => cuts++));
  const dispatcher = new Agent();
  const fetchHere = (target, init) => fetch(target, { ...init, dispatcher });

  const before = cpuMs();
  const ids = await Promise.all(
    Array.from({ length: count }, async (_, name) => {
      const run = startRun(url, { headers: { "x-name": `${name}` }, fetch: fetchHere });
      const events = await lastValueFrom(run.pipe(toArray()));
      assert.deepEqual(events.at(-1), { type: "agent_settled" });
      assert.equal(textIn(events), answerTo(name));
      return run.id;
    }),
  );
  const ms = cpuMs() - before;
  assert.equal(requests, count);

  await dispatcher.destroy();
  await sleep(KEEP_MS + 500);
  assert.equal(runs.size, 0);
  assert.equal(await store.count(), 0);
  for (const id of ids) assert.equal((await runs.handle({ url: `?run=${id}`, headers: {} })).status, 404);
  return { cuts, ms, close };
}

/** The heap, and the timers and sockets that hold the process. */
async function holdings() {
  for (let pass = 0; pass < 3; pass++) {
    collectGarbage();
    await sleep(50);
  }
  return { heap: process.memoryUsage().heapUsed, resources: process.getActiveResourcesInfo().length };
}

/** Real clients and a real server in one process. Each client must get its own answer exactly, for one request. */
export async function serveCrowd(stores) {
  printHead(
    "Runs at once, with random cuts",
    "Cuts",
    "CPU for each run, ms",
    "Heap left, KB",
    "Timers and sockets left",
  );
  for (const [name, store] of Object.entries(stores)) {
    for (const count of [100, 1000]) {
      const before = await holdings();
      const { cuts, ms, close } = await runCrowd(store, count);
      const { heap } = await holdings();
      await close();
      const left = (await holdings()).resources - before.resources;
      printRow(
        `${rounded(count)}, in ${name}`,
        rounded(cuts),
        rounded(ms / count),
        rounded((heap - before.heap) / 1000),
        left,
      );
      assert.ok(cuts > count && left <= 0);
    }
  }
}
