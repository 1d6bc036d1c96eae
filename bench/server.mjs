// The loopback server for one workload, in a process of its own.
import { startLoopback } from "rx-assistant/testing/server";
import { workloads } from "./workloads.mjs";

const { api, respond, inBulk } = workloads[process.argv[2]];
const source = await startLoopback({ responses: respond, check: false });
const bodies = new Map();

// A body that is ready beforehand arrives in full reads, so the client's cost does not depend on the server's speed.
async function respondInBulk({ path, prompt, bodyText }) {
  if (!bodies.has(prompt)) {
    const response = await fetch(source.url + path, { method: "POST", body: bodyText });
    bodies.set(prompt, await response.bytes());
  }
  return { body: bodies.get(prompt) };
}

const server = inBulk ? await startLoopback({ responses: respondInBulk, check: false }) : source;
// The server keeps every request for a test to look at, which here would fill the heap.
setInterval(() => (server.requests.length = 0), 100);
process.send(server.model(api));
process.on("disconnect", () => process.exit());
