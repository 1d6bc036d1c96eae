import assert from "node:assert/strict";
import { test } from "node:test";
import { Controller, Module, Req, Sse } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { chromium } from "playwright-core";
import { agentLoop, createRunRegistry, toMessageEvents } from "rx-assistant";
import { launchOptions } from "../../chromium.mjs";
import { startDictatedModel } from "./support.mjs";

/** The obvious endpoint, where a GET starts a run. JavaScript has no decorator syntax yet, so they are called. */
async function startEndpoint(model) {
  const runs = createRunRegistry();
  class Ask {
    ask(request) {
      const start = (run) => agentLoop(request.query.prompt, { messages: [] }, { model, ...run });
      return toMessageEvents(runs.handle(request, { start }));
    }
  }
  Req()(Ask.prototype, "ask", 0);
  Sse("ask")(Ask.prototype, "ask", Object.getOwnPropertyDescriptor(Ask.prototype, "ask"));
  Controller()(Ask);
  class AskModule {}
  Module({ controllers: [Ask] })(AskModule);
  const app = await NestFactory.create(AskModule, { logger: ["error"], forceCloseConnections: true });
  await app.listen(0, "127.0.0.1");
  return app;
}

test("an EventSource that is cut, and never closed, makes one provider request", { timeout: 120_000 }, async (t) => {
  const provider = await startDictatedModel();
  const app = await startEndpoint(provider.model());
  const browser = await chromium.launch(launchOptions);
  t.after(() => Promise.all([browser.close(), app.close(), provider.close()]));
  const page = await browser.newPage();
  await page.goto(await app.getUrl());
  await page.evaluate(() => {
    const seen = (window.seen = { opens: 0, ends: 0, records: [] });
    const source = new EventSource("/ask?prompt=Hi");
    source.onopen = () => seen.opens++;
    source.onmessage = ({ data }) => seen.records.push(data);
    source.addEventListener("end", () => seen.ends++);
  });

  provider.say("Before");
  await page.waitForFunction(() => window.seen.records.join().includes("Before"));
  app.getHttpServer().closeAllConnections();
  provider.say(" and after");
  provider.finish();
  await page.waitForFunction(() => window.seen.ends > 0);
  // Left alone, Chromium comes back after three seconds.
  await page.waitForTimeout(4500);

  const { opens, ends, records } = await page.evaluate(() => window.seen);
  assert.deepEqual({ opens, ends, requests: provider.requests.length }, { opens: 2, ends: 1, requests: 1 });
  assert.equal(records.filter((record) => record.includes("agent_start")).length, 1);
  assert.match(records.at(-1), /agent_settled/);
});
