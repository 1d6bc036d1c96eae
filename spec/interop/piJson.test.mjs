import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { fromWire, toState } from "rx-assistant";
import { thinking, toolCall } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import { from, lastValueFrom, toArray } from "rxjs";

const pi = fileURLToPath(new URL("node_modules/.bin/pi", import.meta.url));

test("fromWire rebuilds the snapshots of Pi's own JSON mode", { timeout: 120_000 }, async (t) => {
  const answer = "It says 世界 🎉, and no more.";
  const server = await startLoopback({
    responses: [[thinking("A file."), "Reading.", toolCall("read", { path: "note.txt" })], answer],
  });
  const cwd = mkdtempSync(join(tmpdir(), "rx-pi-json-"));
  t.after(async () => {
    await server.close();
    rmSync(cwd, { recursive: true });
  });
  const { api, baseUrl } = server.model("anthropic-messages");
  const providers = { local: { api, baseUrl, apiKey: "made-up", models: [{ id: "first" }] } };
  writeFileSync(join(cwd, "models.json"), JSON.stringify({ providers }));
  writeFileSync(join(cwd, "note.txt"), "世界 🎉");
  const args = ["--mode", "json", "--offline", "--no-session", "--model", "local/first", "Read it"];
  const running = promisify(execFile)(process.execPath, [pi, ...args], {
    cwd,
    env: { HOME: cwd, PI_CODING_AGENT_DIR: cwd },
  });
  running.child.stdin.end();
  const lines = (await running).stdout.trimEnd().split("\n");
  const events$ = from(lines.map((line) => JSON.parse(line))).pipe(fromWire());

  const updates = (await lastValueFrom(events$.pipe(toArray()))).filter(({ type }) => type === "message_update");
  let soFar;
  for (const { message, assistantMessageEvent: event } of updates) {
    soFar = event.type.endsWith("_start") ? "" : soFar + (event.delta ?? "");
    const block = message.content[event.contentIndex];
    assert.equal(block.text ?? block.thinking ?? block.name, block.type === "toolCall" ? "read" : soFar);
  }
  assert.equal(soFar, answer);
  const lastPreview = updates.findLast(({ assistantMessageEvent }) => assistantMessageEvent.type === "toolcall_delta");
  assert.deepEqual(lastPreview.message.content[2].arguments, { path: "note.txt" });
  const { status, messages } = await lastValueFrom(events$.pipe(toState()));
  assert.deepEqual([status, messages.at(-1).content[0].text], ["idle", answer]);
});
