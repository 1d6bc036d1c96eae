import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createClient } from "redis";
import { filter, firstValueFrom, of } from "rxjs";
import { attachRun, startRun } from "rx-assistant";
import { redisRunStore } from "rx-assistant/redis";
import { toolCall } from "rx-assistant/testing";
import { ANSWER, answerOf, eventsOf, guardedTool, isDelta, outcomeOf, serve, until } from "../adapters/runs/serve.js";
import { asSessionEvents, written } from "../adapters/wire/randomResponse.js";
import { freePort } from "../support/freePort.js";

const endless = () => "word ".repeat(20_000);
const firstDelta = (run) => firstValueFrom(run.pipe(filter(isDelta)));
let server, client, url;

beforeAll(async () => {
  const port = await freePort();
  url = `redis://127.0.0.1:${port}`;
  server = spawn("redis-server", ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""], { stdio: "ignore" });
  client = await createClient({ url })
    .on("error", () => {})
    .connect();
});
afterAll(async () => {
  client.destroy();
  server.kill();
  await once(server, "exit");
});
beforeEach(() => client.flushAll());

/** Two registries that share nothing but Redis. */
const twoServers = (options, leaseMs) =>
  Promise.all([1, 2].map(() => serve({ ...options, store: redisRunStore(client, { leaseMs }) })));

const startProducer = (id, words) => spawn(process.execPath, [join(__dirname, "redisProducer.mjs"), url, id, words]);

describe("redisRunStore", () => {
  it("starts a run once, whichever servers are asked, and serves it from both", async () => {
    const servers = await twoServers();
    const id = randomUUID();
    const post = async ({ url }) => (await fetch(`${url}?start=${id}`, { method: "POST" })).text();
    const [first, second] = await Promise.all(servers.map(post));

    expect(second).toBe(first);
    expect(answerOf(await outcomeOf(attachRun(servers[1].url, id)))).toBe(ANSWER);
    expect(servers.flatMap(({ faux }) => faux.requests)).toHaveLength(1);
  });

  it("carries a log of many batches", async () => {
    const events = written((builder) => {
      for (let n = 0; n < 400; n++) builder.append(builder.startText(), `${n}`);
    });
    const [{ url }] = await twoServers({ start: () => of(...asSessionEvents(events)) });

    expect((await eventsOf(startRun(url))).filter(isDelta)).toHaveLength(400);
  });

  it("takes an approval and a stop on another server, from the owner alone", async () => {
    const tool = guardedTool();
    const [here, there] = await twoServers({ responses: [toolCall("pay"), endless()], tools: [tool] });
    const owner = { headers: { "x-user": "owner" } };
    const run = startRun(here.url, owner);
    const { toolCallId } = await firstValueFrom(run.pipe(filter(({ approval }) => approval)));
    const elsewhere = attachRun(there.url, run.id, owner);

    expect(await attachRun(there.url, run.id).approve(toolCallId)).toBe(false);
    expect(await elsewhere.approve(toolCallId)).toBe(true);
    await firstDelta(elsewhere);
    expect(await elsewhere.stop()).toBe(true);
    expect((await eventsOf(elsewhere)).at(-1).aborted).toBe(true);
    expect(tool.execute).toHaveBeenCalledTimes(1);
    expect(await elsewhere.stop()).toBe(false);
  });

  it("goes on when its notifications are cut", async () => {
    const [{ url }] = await twoServers({ responses: endless });
    const run = startRun(url);
    const events = eventsOf(run);
    await firstDelta(run);
    await client.sendCommand(["CLIENT", "KILL", "TYPE", "pubsub"]);
    await run.stop();

    expect((await events).at(-1).aborted).toBe(true);
  });

  it("stops an abandoned run, and leaves no key or channel", async () => {
    const [{ url, faux }] = await twoServers({ responses: endless, abandonAfterMs: 200, keepFinishedMs: 50 }, 2000);
    await firstDelta(startRun(url));
    await until(async () => (await client.dbSize()) + (await client.pubSubChannels()).length === 0);

    expect(faux.requests).toMatchObject([{ aborted: true }]);
  });

  it("stops paying for a run that Redis has lost", async () => {
    const [{ url, faux, runs }] = await twoServers({ responses: endless }, 2000);
    const run = startRun(url);
    const outcome = outcomeOf(run);
    await firstDelta(run);
    await client.flushAll();
    await until(() => runs.size === 0);

    expect((await outcome).errorMessage).toMatch(/no such run/);
    expect(faux.requests).toMatchObject([{ aborted: true }]);
  });

  it("lets a process exit once it has closed its own client", async () => {
    const id = randomUUID();
    const producer = startProducer(id, 20);
    try {
      await once(producer.stdout, "data");
      const [reader] = await twoServers();
      await outcomeOf(attachRun(reader.url, id));
      producer.stdin.end();

      expect(await once(producer, "exit")).toEqual([0, null]);
    } finally {
      producer.kill("SIGKILL");
    }
  });

  it("tells readers that the producing process has died, keeps its text, and lets its keys expire", async () => {
    const id = randomUUID();
    const producer = startProducer(id, 20_000);
    try {
      await once(producer.stdout, "data");
      const [reader] = await twoServers({}, 2000);
      const run = attachRun(reader.url, id);
      const outcome = outcomeOf(run);
      await firstDelta(run);
      producer.kill("SIGKILL");
      const state = await outcome;

      expect(state).toMatchObject({ status: "idle", errorMessage: expect.stringMatching(/has gone away/) });
      expect(answerOf(state)).toMatch(/^word/);
      expect(await outcomeOf(attachRun(reader.url, id))).toEqual(state);
      for (const key of await client.keys("*")) expect(await client.pTTL(key)).toBeGreaterThan(0);
    } finally {
      producer.kill("SIGKILL");
    }
  });
});
