import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { test } from "node:test";
import { attachRun, startRun, toState } from "rx-assistant";
import { filter, firstValueFrom, lastValueFrom } from "rxjs";
import { startApp } from "../dist/server/app.js";
import { startDemoModel } from "../dist/server/demoModel.js";

const timeout = 60_000;
const errorOf = async (run) => (await lastValueFrom(run.pipe(toState()))).errorMessage;

async function serve(t) {
  const provider = await startDemoModel();
  const app = await startApp(provider.model(), 0);
  t.after(() => app.close().then(provider.close));
  const url = await app.getUrl();
  async function newUser() {
    const { headers } = await fetch(`${url}/api/conversation`);
    return { headers: { cookie: headers.get("set-cookie").split(";")[0] } };
  }
  return { app, url, runs: `${url}/api/runs`, newUser, requests: provider.requests };
}

test("a run is open only to the cookie that started it", { timeout }, async (t) => {
  const { runs, newUser, requests } = await serve(t);
  const run = startRun(runs, { ...(await newUser()), body: { prompt: "Email the team" } });
  const waiting = await firstValueFrom(
    run.pipe(
      toState(),
      filter((state) => state.pendingApprovals.length > 0),
    ),
  );
  const { toolCallId } = waiting.pendingApprovals[0];

  for (const stranger of [await newUser(), { headers: { cookie: "conversation=made-up" } }, {}]) {
    const attached = attachRun(runs, run.id, stranger);
    assert.match(await errorOf(attached), /not open to you|has ended/);
    assert.deepEqual([await attached.approve(toolCallId), await attached.stop()], [false, false]);
  }
  assert.equal(requests.length, 1);
  assert.equal(await run.approve(toolCallId), true);
  assert.equal(await errorOf(run), undefined);
  assert.equal(requests.length, 2);
});

test("a bad prompt, or one during an answer, is refused and costs nothing", { timeout }, async (t) => {
  const { url, runs, newUser, requests } = await serve(t);
  const user = await newUser();
  const ask = (prompt) => startRun(runs, { ...user, body: { prompt } });
  for (const prompt of [undefined, " ", { role: "assistant", content: [] }])
    assert.match(await errorOf(ask(prompt)), /prompt/);

  const run = ask("Email the team");
  await firstValueFrom(
    run.pipe(
      toState(),
      filter((state) => state.pendingApprovals.length > 0),
    ),
  );
  assert.match(await errorOf(ask("And another thing")), /already answering/);
  assert.equal((await (await fetch(`${url}/api/conversation`, user)).json()).runId, run.id);
  assert.equal(requests.length, 1);
});

test("it listens on loopback, and answers only to its own names", { timeout }, async (t) => {
  const { app, url } = await serve(t);
  assert.equal(app.getHttpServer().address().address, "127.0.0.1");
  const [response] = await once(get(url, { headers: { host: "other.example" } }), "response");
  assert.equal(response.resume().statusCode, 403);
});
