// A server process of its own: it starts one endless run, and prints a line when it has.
import { createClient } from "redis";
import { agentLoop, createRunRegistry } from "rx-assistant";
import { redisRunStore } from "rx-assistant/redis";
import { createFaux } from "rx-assistant/testing";

const [url, runId] = process.argv.slice(2);
const { model, streamFn } = createFaux({ responses: ["word ".repeat(20_000)], intervalMs: 5 });
const store = redisRunStore(await createClient({ url }).connect(), { leaseMs: 2000 });
const start = (run) => agentLoop("Hi", { messages: [] }, { model, streamFn, ...run });
await createRunRegistry({ store }).handle({ method: "POST", url: `?start=${runId}`, headers: {} }, { start });
console.log("started");
