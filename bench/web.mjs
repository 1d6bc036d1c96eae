// Measures the wire, served runs, Redis and the bridges of the built package. Needs redis-server on the PATH.
// npm run build && node bench/web.mjs [bytes | growth | crowd]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "redis";
import { redisRunStore } from "rx-assistant/redis";
import { compareBytes } from "./web/bytes.mjs";
import { serveCrowd } from "./web/crowd.mjs";
import { measureGrowth } from "./web/growth.mjs";

const isWanted = (name) => process.argv.length === 2 || process.argv.includes(name);

const folder = mkdtempSync(join(tmpdir(), "rx-assistant-bench-"));
const path = join(folder, "redis");
const server = spawn("redis-server", ["--port", "0", "--unixsocket", path, "--save", ""], { stdio: "ignore" });
process.on("exit", () => {
  server.kill();
  rmSync(folder, { recursive: true, force: true });
});
await once(server, "spawn");
// The client tries again until the server listens.
const redis = await createClient({ socket: { path } })
  .on("error", () => assert.equal(server.exitCode, null, "redis-server has exited."))
  .connect();

/** Where a registry keeps its runs, and how many things that place holds outside this process. */
const STORES = {
  memory: { create: () => undefined, count: () => 0 },
  Redis: {
    create: () => redisRunStore(redis),
    count: async () => (await redis.dbSize()) + (await redis.pubSubChannels()).length,
  },
};

if (isWanted("bytes")) await compareBytes();
if (isWanted("growth")) await measureGrowth(STORES);
await redis.flushAll();
if (isWanted("crowd")) await serveCrowd(STORES);
redis.destroy();
server.kill();
