import assert from "node:assert/strict";
import { test } from "node:test";
import { textOf } from "rx-assistant";
import { failure, stall, verifyProtocol } from "rx-assistant/testing";
import { firstValueFrom, lastValueFrom, filter } from "rxjs";
import { fastest } from "../dist/race.js";
import { startProvider, wasHungUp } from "./support.mjs";

const context = { messages: [{ role: "user", content: "Hi" }] };
const timeout = 30_000;

/** The second model answers only once the first has had its request. */
async function race(t, first, second) {
  let onAsked;
  const asked = new Promise((resolve) => (onAsked = resolve));
  const a = await startProvider(t, { responses: () => (onAsked(), first) });
  const b = await startProvider(t, { responses: () => asked.then(() => second), delayMs: 50, intervalMs: 5 });
  return { a, b, events$: fastest([a.model(), b.model("openai-responses")], context).pipe(verifyProtocol()) };
}

test("the first to say something wins, whole and from one request", { timeout }, async (t) => {
  const { a, b, events$ } = await race(t, stall([]), "The quick answer.");
  assert.equal(textOf((await lastValueFrom(events$)).message), "The quick answer.");
  assert.deepEqual([a.requests.length, b.requests.length], [1, 1]);
});

test("the loser is hung up on while the winner still streams", { timeout }, async (t) => {
  const { a, b, events$ } = await race(t, stall([]), stall("So far"));
  const subscription = events$.subscribe();
  await firstValueFrom(events$.pipe(filter(({ type }) => type === "text_delta")));
  assert.equal(await wasHungUp(a.requests[0]), true);
  assert.equal(b.requests[0].hungUp, false);
  subscription.unsubscribe();
  assert.equal(await wasHungUp(b.requests[0]), true);
});

test("a quick failure does not win", { timeout }, async (t) => {
  const { events$ } = await race(t, failure("auth"), "Slow but sure.");
  assert.equal(textOf((await lastValueFrom(events$)).message), "Slow but sure.");
});

test("when all fail, the first model's failure is the result", { timeout }, async (t) => {
  const { events$ } = await race(t, failure("auth"), failure("invalid_request"));
  assert.equal((await lastValueFrom(events$)).error.failure.kind, "auth");
});
