import assert from "node:assert/strict";
import { test } from "node:test";
import { stall, toolCall } from "rx-assistant/testing";
import { LOOPBACK_APIS } from "rx-assistant/testing/server";
import { openPage } from "./openPage.mjs";
import { startProvider, wasHungUp } from "./support.mjs";

const SCRIPT = `
  import { stream, toText } from "rx-assistant";
  import { filter, firstValueFrom } from "rxjs";
  import { ask } from "./browser.js";

  window.ask = (model) => ask("Make it green", document.querySelector("main"), model, "made-up-key");
  window.readUntil = (model, wanted) => {
    const response = stream(model, { messages: [{ role: "user", content: "Hi" }] }, { apiKey: "made-up-key" });
    return firstValueFrom(response.pipe(toText(), filter((text) => text === wanted)));
  };
  window.tryEval = () => setTimeout(() => { try { new Function(""); } catch {} });
`;

test("in a page with no eval and no Node shims", { timeout: 120_000 }, async (t) => {
  const { page, problems } = await openPage(t, SCRIPT);

  await t.test("the policy is in force, and Node's globals are absent", async () => {
    await page.evaluate(() => window.tryEval());
    while (problems.length === 0) await page.waitForTimeout(10);
    assert.deepEqual(problems.splice(0), ["eval"]);
    assert.deepEqual(await page.evaluate(() => ["process", "Buffer", "global"].filter((name) => name in window)), []);
  });

  for (const api of LOOPBACK_APIS) {
    await t.test(`${api} streams before its response ends, and unsubscribing hangs up`, async (t) => {
      const text = "Grüße, 世界 🌍";
      const provider = await startProvider(t, { cors: true, responses: [stall(text)] });
      assert.equal(await page.evaluate((args) => window.readUntil(...args), [provider.model(api), text]), text);
      assert.equal(await wasHungUp(provider.requests[0]), true);
    });

    await t.test(`${api} runs an agent whose tool takes only valid arguments`, async (t) => {
      const calls = ["green", "#00ff00"].map((colour) => toolCall("set_colour", { colour }));
      const provider = await startProvider(t, { cors: true, responses: [...calls, "It is <b>green</b>."] });
      await page.evaluate(() => document.body.removeAttribute("style"));
      await page.evaluate((model) => window.ask(model), provider.model(api));

      assert.equal(await page.textContent("main"), "It is <b>green</b>.");
      assert.equal(await page.evaluate(() => document.body.style.background), "rgb(0, 255, 0)");
      assert.equal(provider.requests.length, 3);
      assert.match(provider.requests[1].prompt, /colour.*pattern/s);
      assert.equal(provider.requests[2].prompt, "The page is now #00ff00.");
    });
  }
});
