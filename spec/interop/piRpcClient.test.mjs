import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { RpcClient } from "@earendil-works/pi-coding-agent";
import { stall, toolCall } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";

const cliPath = fileURLToPath(new URL("../../dist/esm/adapters/cli/main.js", import.meta.url));
const TOOLS = `export default { name: "remove", description: "", parameters: { type: "object" }, needsApproval: true, execute: () => "Removed." };`;

async function connect(t, responses) {
  const server = await startLoopback({ responses });
  const cwd = mkdtempSync(join(tmpdir(), "rx-rpc-"));
  writeFileSync(join(cwd, "tools.mjs"), TOOLS);
  const args = [
    "--base-url",
    `${server.url}/v1`,
    "--context-window",
    "1000000",
    "--tools",
    "tools.mjs",
    "--no-session",
  ];
  const client = new RpcClient({
    cliPath,
    cwd,
    provider: "local",
    model: "first",
    args,
    env: { RX_ASSISTANT_API_KEY: "made-up" },
  });
  t.after(async () => {
    await client.stop();
    await server.close();
    rmSync(cwd, { recursive: true });
  });
  await client.start();
  const next = (type) => new Promise((resolve) => client.onEvent((event) => event.type === type && resolve(event)));
  return { client, server, next };
}

test("Pi's RpcClient prompts, and reads the answer, history and totals", async (t) => {
  const answer = "Hello\u2028世界 🎉";
  const { client } = await connect(t, [{ content: answer, usage: { input: 10, output: 5 } }]);
  assert.equal(await client.getLastAssistantText(), null);
  const events = await client.promptAndWait("Hi");
  assert.equal(events.map((event) => event.assistantMessageEvent?.delta ?? "").join(""), answer);
  assert.equal(await client.getLastAssistantText(), answer);
  assert.deepEqual(
    (await client.getMessages()).map(({ role }) => role),
    ["user", "assistant"],
  );
  const { totalMessages, tokens, contextUsage } = await client.getSessionStats();
  assert.deepEqual([totalMessages, tokens.total, contextUsage.tokens], [2, 15, 15]);
  assert.deepEqual(await client.newSession(), { cancelled: false });
  assert.deepEqual(await client.getMessages(), []);
});

test("Pi's RpcClient changes the model and settings", async (t) => {
  const { client, server } = await connect(t, ["Hello."]);
  assert.equal((await client.setModel("local", "second")).id, "second");
  await assert.rejects(client.setModel("nobody", "x"), /Unknown provider/);
  await assert.rejects(client.exportHtml(), /Unknown command/);
  await client.setThinkingLevel("high");
  await client.setSteeringMode("all");
  await client.setFollowUpMode("all");
  await client.setAutoCompaction(false);
  await client.setAutoRetry(false);
  await client.setSessionName("mine");
  const expected = {
    thinkingLevel: "high",
    steeringMode: "all",
    followUpMode: "all",
    autoCompactionEnabled: false,
    autoRetryEnabled: false,
    sessionName: "mine",
  };
  assert.partialDeepStrictEqual(await client.getState(), expected);
  await client.promptAndWait("Hi");
  assert.equal(server.requests[0].body.model, "second");
});

test("Pi's RpcClient steers, queues, clears and aborts", async (t) => {
  const { client, server, next } = await connect(t, [stall("So far")]);
  const streaming = next("message_update");
  assert.equal(await client.prompt("Hi"), "started");
  await streaming;
  assert.deepEqual([await client.steer("a"), await client.followUp("b")], ["queued", "queued"]);
  assert.deepEqual(await client.clearQueue(), { steering: ["a"], followUp: ["b"] });
  const settled = next("agent_settled");
  await client.abort();
  assert.equal((await settled).aborted, true);
  await server.requests[0].closed;
  assert.equal(server.requests[0].hungUp, true);
});

test("Pi's RpcClient runs and aborts shell commands", async (t) => {
  const { client, next } = await connect(t, []);
  assert.partialDeepStrictEqual(await client.bash("echo hi; exit 3"), {
    output: "hi\n",
    exitCode: 3,
    cancelled: false,
  });
  const [started, result] = [next("bash_execution_update"), client.bash("echo started; sleep 60")];
  await started;
  await client.abortBash();
  assert.equal((await result).cancelled, true);
});

test("Pi's RpcClient compacts", async (t) => {
  const long = { content: "word ".repeat(30_000), chunkSize: 10_000 };
  const { client } = await connect(t, [long, long, "The summary."]);
  await client.promptAndWait("One");
  await client.promptAndWait("Two");
  assert.match((await client.compact("Be brief.")).summary, /The summary\./);
  assert.equal((await client.getMessages())[0].role, "compactionSummary");
});

test("Pi's RpcClient hears a request for approval as a confirm dialog", async (t) => {
  const { client, server, next } = await connect(t, [toolCall("remove"), "Done."]);
  const [asked, settled] = [next("extension_ui_request"), next("agent_settled")];
  await client.prompt("Hi");
  const { id, method } = await asked;
  assert.equal(method, "confirm");
  // The client has no method for answering a dialog.
  client.process.stdin.write(`${JSON.stringify({ type: "extension_ui_response", id, confirmed: true })}\n`);
  await settled;
  assert.match(server.requests[1].bodyText, /Removed\./);
});
