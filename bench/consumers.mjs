// Measures the terminal, JSON and RPC consumers of the built package: npm run build && node bench/consumers.mjs
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { lastValueFrom, toArray } from "rxjs";
import { startLoopback } from "../dist/esm/adapters/loopback/index.js";
import { printJson, renderToTerminal, RpcHandler, serveRpc } from "../dist/esm/adapters/node/index.js";
import { readLines, TOO_LONG } from "../build/adapters/rpc/readLines.js";
import { TerminalView } from "../build/adapters/terminal/TerminalView.js";
import { createFaux, toolCall } from "../dist/esm/adapters/testing/index.js";
import { createSession, toAgentEvents } from "../dist/esm/index.js";
import { EMPTY_STATE } from "../build/lib/sessionState.js";
import { cpuMs, median, printHead, printRow } from "./measure.mjs";

const RUNS = 5;
const SCREEN = { isTTY: true, columns: 100, rows: 30 };
const END = "FINISHED";
process.env.TERM = "xterm";

const fill = (unit, size) => unit.repeat(size / unit.length + 1).slice(0, size - END.length) + END;
const prose = (size) => fill(`${"The quick brown fox jumps over the lazy dog. ".repeat(6)}\n\n`, size);
const compare = (name, [small, large], unit) =>
  printRow(name, `${small.toFixed(1)} ${unit}`, `${large.toFixed(1)} ${unit}`, `${(large / small).toFixed(2)}x`);

function eventsOf(content) {
  const { model, streamFn } = createFaux({ responses: [content], chunkSize: 20 });
  return lastValueFrom(streamFn(model, { messages: [] }).pipe(toAgentEvents(), toArray()));
}

/** The command answers with 100 MB while no one reads its output. Then all of it is read, and counted. */
async function stalledReader(mode) {
  const event = (delta, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const body = [...Array(25_000).fill(event({ content: "x".repeat(4000) })), event({}, "stop"), "data: [DONE]\n\n"];
  const server = await startLoopback({ responses: [{ headers: { "content-type": "text/event-stream" }, body }] });
  const main = fileURLToPath(new URL("../dist/esm/adapters/cli/main.js", import.meta.url));
  const args = [main, "--base-url", `${server.url}/v1`, "--mode", mode];
  const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"], env: {} });
  const exited = once(child, "exit");
  child.stdin.end(mode === "rpc" ? '{"type":"prompt","message":"Hi"}\n' : "Hi");
  const residentAfter = async (ms) => {
    await sleep(ms);
    return `${(execFileSync("ps", ["-o", "rss=", "-p", child.pid]).toString() / 1024).toFixed(0)} MiB`;
  };
  while (!server.requests[0] && child.exitCode === null) await sleep(20);
  const resident = [await residentAfter(1000), await residentAfter(3000)];
  const sent = server.requests[0].bytesSent;

  let received = 0;
  for await (const line of readLines(child.stdout, 1e5)) {
    if (line !== TOO_LONG) received += JSON.parse(line).assistantMessageEvent?.delta?.length ?? 0;
  }
  assert.deepEqual([received, (await exited)[0]], [100e6, 0]);
  await server.close();
  printRow(`\`--mode ${mode}\``, ...resident, `${(sent / 1e6).toFixed(1)} MB`);
}

const MODES = {
  Terminal: (session, output) =>
    consume(session, renderToTerminal(session.events$, { output: Object.assign(output, SCREEN) })),
  JSON: (session, output) => consume(session, printJson(session.events$, { output })),
  RPC: (session, output) =>
    serveRpc(new RpcHandler(session), { input: new PassThrough().end('{"type":"prompt","message":"Hi"}'), output }),
};

async function consume(session, written) {
  await session.prompt("Hi");
  await session.close();
  await written;
}

/** A whole session, from the faux provider to an output that takes all at once. */
async function runMode(mode, size) {
  const { model, streamFn } = createFaux({ responses: [prose(size)], chunkSize: 4 });
  let bytes = 0;
  let sawEnd = false;
  const write = (chunk, _, done) => {
    bytes += chunk.length;
    sawEnd ||= chunk.includes(END);
    done();
  };
  const before = cpuMs();
  await mode(createSession({ model, streamFn, compaction: false }), new Writable({ write }));
  const ms = cpuMs() - before;
  assert.ok(sawEnd && bytes >= size * 0.95);
  return { ms, bytes };
}

/** Draws a frame for each delta of 20 characters. Gives the bytes of all, and the median time of the last 50 frames. */
async function drawFrames(content, messages = []) {
  const events = await eventsOf(content);
  const view = new TerminalView(SCREEN, { ...EMPTY_STATE, messages });
  const times = [];
  let written = "";
  for (const event of events) {
    const start = performance.now();
    view.receive(event);
    written += view.draw();
    if (event.assistantMessageEvent?.delta) times.push(performance.now() - start);
  }
  assert.ok(stripVTControlCharacters(written).replace(/\s/g, "").includes(END));
  return { bytes: Buffer.byteLength(written), microseconds: median(times.slice(-50)) * 1000 };
}

/** The median of a figure at each size, after a run to warm up. */
async function measure(sizes, run) {
  const figures = sizes.map(() => []);
  await run(sizes.at(-1));
  for (let n = 0; n < RUNS; n++) for (const [index, size] of sizes.entries()) figures[index].push(await run(size));
  return figures.map(median);
}

printHead("Growth with the answer", "20 KB", "200 KB", "Ratio");
const SIZES = [20_000, 200_000];
compare("JSON written", await measure(SIZES, async (size) => (await runMode(MODES.JSON, size)).bytes / 1000), "KB");
compare(
  "Terminal written, a frame for each delta",
  await measure(SIZES, async (size) => (await drawFrames(prose(size))).bytes / 1000),
  "KB",
);
for (const [name, mode] of Object.entries(MODES)) {
  compare(
    `${name} mode, CPU of the session`,
    await measure(SIZES, async (size) => (await runMode(mode, size)).ms),
    "ms",
  );
}

printHead("One frame", "At 2 KB", "At 200 KB", "Ratio");
const FRAMES = {
  Prose: (size) => drawFrames(prose(size)),
  "One endless line": (size) => drawFrames(fill("x", size)),
  "CJK and emoji": (size) => drawFrames(fill("你好，世界🎉。", size)),
  "A tool's argument": (size) => drawFrames([toolCall("write", { text: prose(size) })]),
  "After a history of that size": (size) =>
    drawFrames(prose(2000), Array(size / 20).fill({ role: "user", content: prose(20) })),
};
for (const [name, draw] of Object.entries(FRAMES)) {
  compare(name, await measure([2000, 200_000], async (size) => (await draw(size)).microseconds), "µs");
}

printHead("A stalled reader, on a 100 MB answer", "Resident after 1 s", "After 4 s", "Sent by the server");
for (const mode of ["json", "rpc"]) await stalledReader(mode);
