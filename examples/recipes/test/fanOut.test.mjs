import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { failure, stall } from "rx-assistant/testing";
import { lastValueFrom, toArray } from "rxjs";
import { summarise } from "../dist/fanOut.js";
import { startProvider, wasHungUp } from "./support.mjs";

const documents = ["a", "b", "c", "bad", "e", "f", "g"];
const timeout = 30_000;

test("gives every document a summary or an error", { timeout }, async (t) => {
  const refusal = failure("invalid_request", { errorMessage: "Unreadable." });
  const provider = await startProvider(t, { responses: ({ prompt }) => (prompt === "bad" ? refusal : `On ${prompt}`) });
  const summaries = await lastValueFrom(summarise(documents, provider.model(), 3).pipe(toArray()));
  summaries.sort((a, b) => a.index - b.index);
  assert.deepEqual(
    summaries.map(({ text }) => text),
    ["On a", "On b", "On c", undefined, "On e", "On f", "On g"],
  );
  assert.match(summaries[3].errorMessage, /Unreadable/);
});

test("keeps to the limit, refills a free place, and sends no more once unsubscribed", { timeout }, async (t) => {
  const provider = await startProvider(t, { responses: ({ prompt }) => (prompt === "a" ? "Done" : stall("So far")) });
  const subscription = summarise(documents, provider.model(), 3).subscribe();
  while (provider.requests.length < 4) await setTimeout(10);
  await setTimeout(100);
  subscription.unsubscribe();
  const outcomes = await Promise.all(provider.requests.map(async (sent) => [sent.prompt, await wasHungUp(sent)]));
  assert.deepEqual(Object.fromEntries(outcomes), { a: false, b: true, c: true, bad: true });
  assert.equal(provider.requests.length, 4);
});
