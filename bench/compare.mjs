// Runs each workload on each contender, and prints the table in docs/performance.md.
import { fork } from "node:child_process";
import { cpus } from "node:os";
import { bundleSizes } from "./bundles.mjs";
import { isWanted, median, printHead, printRow, rounded } from "./measure.mjs";
import { workloads } from "./workloads.mjs";

const TIME_LIMIT_MS = 45_000;
const PEERS = { pi: "Pi", "ai-sdk": "AI SDK", vendor: "Vendor's SDK" };
const OTHER_WAYS = { "ours:iterate": "`for await`", "ours:layers": "Three operators" };
const contenders = process.env.CONTENDERS?.split(",") ?? ["ours", ...Object.keys({ ...OTHER_WAYS, ...PEERS }), "floor"];

/** The first message of a script, or a value of Infinity if it runs out of time. */
function start(script, argument, timeout) {
  const json = JSON.stringify(argument);
  const child = fork(new URL(script, import.meta.url), [json], {
    execArgv: ["--expose-gc"],
    timeout,
  });
  const message = new Promise((resolve, reject) => {
    child.once("message", resolve);
    child.once("close", () =>
      child.killed ? resolve({ value: Infinity }) : reject(new Error(`${script} ${json} failed.`)),
    );
  });
  return { child, message };
}

async function run(index, { processes = 3 }) {
  const server = start("server.mjs", index);
  const model = await server.message;
  const samples = Object.fromEntries(contenders.map((name) => [name, []]));
  for (let round = 0; round < processes; round++) {
    for (const name of contenders) {
      samples[name].push((await start("contender.mjs", [index, name, model], TIME_LIMIT_MS).message).value);
    }
  }
  server.child.kill();
  return Object.fromEntries(contenders.map((name) => [name, median(samples[name])]));
}

function report({ name, unit, target, against }, costs) {
  const cell = (cost) => (cost === undefined ? "" : cost === Infinity ? "timed out" : rounded(cost));
  const best = Math.min(...(against ? [against] : Object.keys(PEERS)).map((peer) => costs[peer] ?? Infinity));
  const ratio = best / costs.ours;
  const verdict = best === Infinity ? "" : `**${rounded(ratio)}x**${ratio >= target ? "" : " (missed)"}`;
  printRow(
    `${name}, ${unit}`,
    ...["ours", ...Object.keys(PEERS), "floor"].map((key) => cell(costs[key])),
    `${target}x`,
    verdict,
  );
}

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
printHead("Work", "Ours", ...Object.values(PEERS), "Floor", "Target", "Best peer ÷ ours");
const results = [];
for (const [index, workload] of workloads.entries()) {
  if (!isWanted(workload.name)) continue;
  if (workload.needsShared && !process.env.RX_ASSISTANT_SHARED) {
    console.error(`Skipping "${workload.name}": RX_ASSISTANT_SHARED is not set.`);
    continue;
  }
  results.push([workload, await run(index, workload)]);
  report(...results.at(-1));
}
for (const [name, sizes] of isWanted("Browser bundle") ? await bundleSizes() : []) {
  report({ name: `Browser bundle: ${name}`, unit: "KB gzipped", target: 2 }, sizes);
}

printHead("Cost over `subscribe`", ...Object.values(OTHER_WAYS));
for (const [{ name }, costs] of results) {
  const extra = (way) => (costs[way] ? `${Math.round((costs[way] / costs.ours - 1) * 100)}%` : "");
  printRow(name, ...Object.keys(OTHER_WAYS).map(extra));
}
