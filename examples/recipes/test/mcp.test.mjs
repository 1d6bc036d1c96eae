import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { agentLoop, textOf } from "rx-assistant";
import { toolCall } from "rx-assistant/testing";
import { lastValueFrom } from "rxjs";
import { z } from "zod";
import { mcpTools } from "../dist/mcp.js";
import { startProvider } from "./support.mjs";

const annotations = { readOnlyHint: true };
const say = (text) => ({ content: [{ type: "text", text }] });
const timeout = 30_000;

async function runWith(t, register, calls, config) {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  register(server);
  const client = new Client({ name: "recipe", version: "1.0.0" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  t.after(() => client.close());
  const provider = await startProvider(t, { responses: [calls, "Done."] });
  const context = { messages: [], tools: await mcpTools(client) };
  const { messages } = await lastValueFrom(agentLoop("Go", context, { model: provider.model(), ...config }));
  return { results: messages.filter(({ role }) => role === "toolResult"), requests: provider.requests };
}

test("the model is offered the server's tools, and reads their results and errors", { timeout }, async (t) => {
  const register = (server) =>
    server.registerTool("notes.read", { inputSchema: { id: z.number() }, annotations }, ({ id }) => {
      if (id !== 1) throw new Error("No such note.");
      return { content: [{ type: "resource", resource: { uri: "note:1", text: "Buy milk" } }] };
    });
  const { results, requests } = await runWith(
    t,
    register,
    [1, 2, "x"].map((id) => toolCall("notes_read", { id })),
  );
  assert.deepEqual(requests[0].body.tools[0].input_schema.required, ["id"]);
  assert.deepEqual(
    results.map(({ isError }) => isError),
    [false, true, true],
  );
  assert.match(requests[1].prompt, /Buy milk.*No such note.*id/s);
});

test("a tool that may write runs only if approved", { timeout }, async (t) => {
  const erased = [];
  const register = (server) =>
    server.registerTool("erase", { inputSchema: { id: z.number() } }, ({ id }) => (erased.push(id), say("Erased")));
  const calls = [1, 2].map((id) => toolCall("erase", { id }));
  const { results } = await runWith(t, register, calls, { requestApproval: ({ args }) => args.id === 2 });
  assert.deepEqual(erased, [2]);
  assert.match(textOf(results[0]), /denied/);
});

test("aborting the run cancels the call on the server", { timeout }, async (t) => {
  const stop = new AbortController();
  let cancelled;
  const register = (server) =>
    server.registerTool("wait", { annotations }, ({ signal }) => {
      cancelled = once(signal, "abort");
      stop.abort();
      return cancelled.then(() => say("Too late"));
    });
  const { requests } = await runWith(t, register, toolCall("wait"), { signal: stop.signal });
  assert.equal((await cancelled)[0].type, "abort");
  assert.equal(requests.length, 1);
});
