import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./freePort.js";
import { sharedPath } from "./shared.js";

/** The first start installs llama.cpp, so give `beforeAll` this time-out. */
export const LLAMA_START_MS = 20 * 60_000;

/** Starts a llama.cpp server of the suite's own on loopback. */
export async function startLlama(...serverOptions) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const server = spawn(sharedPath("llama", "serve"), [`${port}`, ...serverOptions], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  let log = "";
  server.stderr.on("data", (chunk) => (log = (log + chunk).slice(-4000)));
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`llama.cpp did not start:\n${log}`);
    await sleep(100);
  }
  return {
    origin,
    model: (api) => ({
      id: "tiny",
      api,
      provider: "llama.cpp",
      baseUrl: api === "anthropic-messages" ? origin : `${origin}/v1`,
    }),
    stop: async () => {
      server.kill("SIGKILL");
      await exited;
    },
  };
}
