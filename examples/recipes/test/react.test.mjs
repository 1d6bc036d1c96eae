import assert from "node:assert/strict";
import { test } from "node:test";
import { failure, stall } from "rx-assistant/testing";
import { openPage } from "./openPage.mjs";
import { startProvider, wasHungUp } from "./support.mjs";

const SCRIPT = `
  import { StrictMode, useEffect } from "react";
  import { createRoot } from "react-dom/client";
  import { Answer } from "./react.js";

  function CountMounts() {
    useEffect(() => void window.mounts++, []);
  }
  let root, model;
  window.mount = (given) => {
    [root, model, window.mounts] = [createRoot(document.querySelector("main")), given, 0];
  };
  window.show = (question) => root.render(<StrictMode><CountMounts /><Answer model={model} question={question} /></StrictMode>);
  window.unmount = () => root.unmount();
`;

test("the React component under StrictMode", { timeout: 120_000 }, async (t) => {
  const { page } = await openPage(t, SCRIPT);
  const show = (question) => page.evaluate((question) => window.show(question), question);
  const unmount = () => page.evaluate(() => window.unmount());

  async function mount(t, responses) {
    const provider = await startProvider(t, { cors: true, responses });
    await page.evaluate((model) => window.mount(model), provider.model());
    t.after(unmount);
    await show("First?");
    return provider.requests;
  }

  await t.test("makes one request, though it is mounted twice and rendered again", async (t) => {
    const requests = await mount(t, ["The whole answer."]);
    await page.locator("[aria-busy=false]", { hasText: "The whole answer." }).waitFor();
    await show("First?");
    await page.waitForTimeout(100);
    assert.equal(await page.evaluate(() => window.mounts), 2);
    assert.equal(await page.textContent("main"), "The whole answer.");
    assert.equal(requests.length, 1);
  });

  await t.test("hangs up when the question changes, and when it is unmounted", async (t) => {
    const requests = await mount(t, [stall("One so far"), stall("Two so far")]);
    await page.getByText("One so far").waitFor();
    await show("Second?");
    await page.getByText("Two so far").waitFor();
    assert.equal(await wasHungUp(requests[0]), true);
    assert.equal(requests[1].hungUp, false);
    await unmount();
    assert.equal(await wasHungUp(requests[1]), true);
    assert.equal(requests.length, 2);
  });

  await t.test("shows a failure", async (t) => {
    await mount(t, [failure("auth", { errorMessage: "Wrong key." })]);
    assert.match(await page.getByRole("alert").textContent(), /Wrong key/);
  });
});
