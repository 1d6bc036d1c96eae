import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { fileStore, readSessionFile } from "rx-assistant/node";
import { openSession } from "../support/sessions.js";

const WRITER = join(__dirname, "sessionWriter.mjs");

let folder;
beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "rx-session-"))));
afterEach(() => rmSync(folder, { recursive: true }));

/** Resumes the file, adds a prompt and its answer, and gives how many entries there were before. */
async function carryOn(path) {
  const { session } = openSession(["ok"], { store: fileStore(path) });
  const before = session.entries.length;
  expect((await session.prompt("again")).stopReason).toBe("stop");
  await session.close();
  const records = readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(records).toHaveLength(1 + before + 2);
  return before;
}

describe("a session file whose writer", () => {
  it("is killed at random points keeps every message that had ended, and opens again at once", async () => {
    const rounds = fc.sample(fc.tuple(fc.nat(60), fc.constantFrom(10, 10_000, 1_000_000)), { seed: 1, numRuns: 25 });
    for (const [round, [delayMs, length]] of rounds.entries()) {
      const path = join(folder, `${round}.jsonl`);
      const child = spawn(process.execPath, [WRITER, path, `${length}`], { stdio: ["ignore", "pipe", "inherit"] });
      const closed = once(child, "close");
      let ended = 0;
      try {
        await once(
          child.stdout.on("data", (dots) => (ended += dots.length)),
          "data",
        );
        expect(() => fileStore(path)).toThrow(`process ${child.pid}`);
        await sleep(delayMs);
      } finally {
        child.kill("SIGKILL");
      }
      await closed;
      expect([ended, ended + 1]).toContain(await carryOn(path));
      rmSync(path);
    }
  }, 120_000);

  it("runs out of space has only whole lines, and the run ends with an error that names it", async () => {
    const path = join(folder, "chat.jsonl");
    const limited = ['ulimit -f 16 && exec "$@"', "-", process.execPath, WRITER, path, "3000"];
    const { stderr, status } = spawnSync("bash", ["-c", ...limited], { encoding: "utf8" });
    expect(stderr).toContain(`Cannot write to the session file ${path}: EFBIG`);
    expect(status).toBe(3);
    expect(readFileSync(path, "utf8").endsWith("}\n")).toBe(true);
    expect(readSessionFile(path).length).toBeGreaterThan(4);
    await carryOn(path);
    expect(readdirSync(folder)).toEqual(["chat.jsonl"]);
  });
});
