import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { failure } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import { launchOptions } from "../../chromium.mjs";
import { startApp } from "../dist/server/app.js";
import { startDemoModel } from "../dist/server/demoModel.js";
import { hasText, startDictatedModel } from "./support.mjs";

const timeout = 120_000;
const browser = await chromium.launch(launchOptions);
after(() => browser.close());

async function openChat(t, provider, contextOptions) {
  const app = await startApp(provider.model(), 0);
  const context = await browser.newContext({ viewport: { width: 820, height: 620 }, ...contextOptions });
  const problems = [];
  context.on("weberror", (error) => problems.push(error.error().message));
  context.on(
    "console",
    (message) => /Content Security Policy|^ERROR/.test(message.text()) && problems.push(message.text()),
  );
  t.after(async () => {
    await context.close();
    await app.close();
    await provider.close();
    assert.deepEqual(problems, []);
  });
  const url = await app.getUrl();
  const page = await context.newPage();
  await page.goto(url);
  await page.getByText("Scripted demo").waitFor();
  return { page, context, url, server: app.getHttpServer(), requests: provider.requests };
}

async function send(page, prompt) {
  await page.getByRole("textbox", { name: "Message" }).fill(prompt);
  await page.keyboard.press("Enter");
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const answer = (page) => page.locator(".text").last();
const untilIdle = (page) => button(page, "Send").waitFor();
const transcript = (page) => page.locator(".prompt, .text").allTextContents();

test("survives a cut connection and a reload, with exact text and one request", { timeout }, async (t) => {
  const model = await startDictatedModel();
  const { page, context, url, server, requests } = await openChat(t, model);
  let said = "";
  const say = (text) => [...text].forEach((character) => (model.say(character), (said += character)));

  await send(page, "Tell me");
  say("It streams,  ");
  await hasText(answer(page), said);

  assert.equal(await page.getByRole("textbox").inputValue(), "");

  await context.setOffline(true);
  server.closeAllConnections();
  await hasText(page.getByRole("status"), "Connection lost. Reconnecting…");
  say("goes on 🌍 unseen,\n\n");
  await context.setOffline(false);
  await hasText(answer(page), said);
  await hasText(page.getByRole("status"), "Answering…");

  say("is reloaded ");
  await page.reload();
  say("and read in two tabs.");
  const secondTab = await context.newPage();
  await secondTab.goto(url);
  for (const tab of [page, secondTab]) await hasText(answer(tab), said);

  model.finish();
  for (const tab of [page, secondTab]) {
    await untilIdle(tab);
    assert.deepEqual(await transcript(tab), ["Tell me", said]);
  }
  await page.reload();
  await hasText(answer(page), said);
  assert.deepEqual(await transcript(page), ["Tell me", said]);
  assert.deepEqual(
    requests.map(({ hungUp }) => hungUp),
    [false],
  );
});

for (const [how, stop] of Object.entries({
  "the Stop button": (page) => button(page, "Stop").click(),
  "Escape after a reload": async (page) => {
    await page.reload();
    await hasText(answer(page), "So far");
    await page.keyboard.press("Escape");
  },
})) {
  test(`${how} hangs up on the provider and keeps the text`, { timeout }, async (t) => {
    const model = await startDictatedModel();
    const { page, requests } = await openChat(t, model);
    await send(page, "Go on for ever");
    model.say("So far");
    await hasText(answer(page), "So far");
    await stop(page);
    await requests[0].closed;
    await untilIdle(page);
    await page.getByText("Stopped").waitFor();
    assert.deepEqual(await transcript(page), ["Go on for ever", "So far"]);
    assert.deepEqual(
      requests.map(({ hungUp }) => hungUp),
      [true],
    );
    assert.equal(await page.getByRole("alert").count(), 0);
  });
}

test("follows a long answer, but not once the reader has scrolled up", { timeout }, async (t) => {
  const model = await startDictatedModel();
  const { page } = await openChat(t, model);
  const lines = "A line\n".repeat(60);
  const edges = () => answer(page).evaluate((element) => element.getBoundingClientRect().toJSON());
  await send(page, "Go on");
  model.say(lines);
  await hasText(answer(page), lines);
  assert.ok((await edges()).bottom < page.viewportSize().height);

  await page.getByRole("main").evaluate((main) => main.scrollBy(0, -300));
  const { top } = await edges();
  model.say(lines);
  await hasText(answer(page), lines + lines);
  assert.ok(Math.abs((await edges()).top - top) < 2);
});

test("shows a tool's arguments while they stream", { timeout }, async (t) => {
  const model = await startDictatedModel();
  const { page } = await openChat(t, model);
  await send(page, "Write");
  model.call({ id: "a", function: { name: "send_email", arguments: '{"subject":"Hel' } });
  await hasText(page.locator("dd"), "Hel");
  model.call({ function: { arguments: "lo <b>" } });
  await hasText(page.locator("dd"), "Hello <b>");
  assert.equal(await button(page, "Approve").count(), 0);
});

test("holds a conversation with a denial, and an approval by keyboard after a reload", { timeout }, async (t) => {
  const { page, requests } = await openChat(t, await startDemoModel());
  await send(page, "Email the team");
  await button(page, "Deny").click();
  await hasText(answer(page), "All right, I have not sent it.");
  await untilIdle(page);

  await send(page, "Email them after all");
  await button(page, "Approve").waitFor();
  await page.reload();
  await button(page, "Approve").waitFor();
  assert.equal(requests.length, 3);
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  await untilIdle(page);

  const [denied, approved] = await page.locator(".outcome").allTextContents();
  assert.match(denied, /denied/);
  assert.match(approved, /sent to team@example.com/);
  assert.deepEqual(await page.locator(".prompt").allTextContents(), ["Email the team", "Email them after all"]);
  assert.deepEqual(
    requests.map(({ body }) => body.messages.length),
    [1, 3, 5, 7],
  );
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "TEXTAREA");

  await button(page, "New chat").click();
  await page.getByText("What shall we try?").waitFor();
  await send(page, "Show some HTML");
  await answer(page).waitFor();
  assert.equal(requests.at(-1).body.messages.length, 1);
});

test("shows HTML from the model and the user as text", { timeout }, async (t) => {
  const html = `<img src="x" onerror="alert(1)"><script>alert(2)</script> &amp; {{ 1 + 1 }}`;
  const { page } = await openChat(t, await startLoopback({ responses: [html] }));
  await send(page, "<b>Hi</b>");
  await hasText(answer(page), html);
  assert.deepEqual(await transcript(page), ["<b>Hi</b>", html]);
  assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
});

test("shows a retry and a failure, and then goes on", { timeout }, async (t) => {
  const responses = [
    failure("overloaded", { content: "Half an ans" }),
    "A whole answer.",
    failure("auth", { errorMessage: "The key is wrong." }),
    "Back again.",
  ];
  const { page } = await openChat(t, await startLoopback({ responses }));
  await send(page, "One");
  await page.getByText("Trying again (1 of 3)").waitFor();
  await untilIdle(page);
  await send(page, "Two");
  assert.match(await page.getByRole("alert").textContent(), /The key is wrong/);
  await send(page, "Three");
  await hasText(answer(page), "Back again.");
  const expected = ["One", "A whole answer.", "Two", "Three", "Back again."];
  assert.deepEqual(await transcript(page), expected);
  assert.equal(await page.getByRole("alert").count(), 0);
  await page.reload();
  await hasText(answer(page), "Back again.");
  assert.deepEqual(await transcript(page), expected);
});

test("gives a prompt back if the server refuses it", { timeout }, async (t) => {
  const { page, context, requests } = await openChat(t, await startDemoModel());
  await context.clearCookies();
  await send(page, "A long letter");
  assert.match(await page.getByRole("alert").textContent(), /This conversation has ended/);
  assert.equal(await page.getByRole("textbox").inputValue(), "A long letter");
  assert.equal(requests.length, 0);
  await button(page, "Refresh").click();
  await page.getByText("What shall we try?").waitFor();
});

for (const [colorScheme, width] of [
  ["light", 820],
  ["dark", 360],
]) {
  test(`passes axe's accessibility checks, ${colorScheme} and ${width} px wide`, { timeout }, async (t) => {
    const { page } = await openChat(t, await startDemoModel(), { colorScheme, viewport: { width, height: 620 } });
    await page.evaluate(axe.source);
    async function check(name) {
      const { violations } = await page.evaluate(() => window.axe.run());
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        [],
      );
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${colorScheme}-${name}.png` });
    }
    await check("welcome");
    await button(page, "Show some HTML").click();
    await answer(page).waitFor();
    await untilIdle(page);
    await send(page, "Email the team that the release moves to Thursday");
    await button(page, "Approve").waitFor();
    await check("approval");
    await button(page, "Approve").click();
    await untilIdle(page);
    await send(page, "Show an error");
    await page.getByRole("alert").waitFor();
    await check("error");
  });
}
