// A server process of its own: it starts one run of that many words, and prints a line when it has.
import { createClient } from "redis";
import { agentLoop, createRunRegistry } from "rx-assistant";
import { redisRunStore } from "rx-assistant/redis";
import { createFaux } from "rx-assistant/testing";

const [url, runId, words] = process.argv.slice(2);
const { model, streamFn } = createFaux({ responses: ["word ".repeat(Number(words))], intervalMs: 5 });
const client = await createClient({ url }).connect();
const store = redisRunStore(client, { leaseMs: 2000 });
const start = (run) => agentLoop("Hi", { messages: [] }, { model, streamFn, ...run });
await createRunRegistry({ store }).handle({ method: "POST", url: `?start=${runId}`, headers: {} }, { start });
console.log("started");
process.stdin.resume().on("end", () => client.destroy());
