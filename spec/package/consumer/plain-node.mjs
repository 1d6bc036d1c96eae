// Loads every entry point as ESM and as CommonJS, and streams from each API through the three layers in both.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { lastValueFrom, toArray } = require("rxjs");
const subpaths = Object.keys(require("rx-assistant/package.json").exports).filter((path) => path !== "./package.json");

for (const name of subpaths.map((path) => `rx-assistant${path.slice(1)}`)) {
  const names = Object.keys(await import(name));
  assert.ok(names.length > 0, `${name} exports nothing`);
  assert.deepEqual(Object.keys(require(name)).sort(), names, name);
}

for (const load of [(name) => import(name), require]) {
  const { stream, toAgentEvents, toSessionEvents } = await load("rx-assistant");
  const { diagramOf, verifyProtocol } = await load("rx-assistant/testing");
  const { LOOPBACK_APIS, startLoopback } = await load("rx-assistant/testing/server");
  const server = await startLoopback({ responses: () => "Hello" });
  for (const api of LOOPBACK_APIS) {
    const answer = stream(server.model(api), { messages: [{ role: "user", content: "Hi" }] }, { apiKey: "made-up" });
    const events = await lastValueFrom(answer.pipe(toAgentEvents(), toSessionEvents(), verifyProtocol(), toArray()));
    assert.equal(diagramOf(events), "ATM[ww]mtaz", api);
  }
  await server.close();
}
console.log(`${subpaths.length} entry points work as ESM and as CommonJS on Node ${process.version}.`);
