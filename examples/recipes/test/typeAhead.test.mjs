import assert from "node:assert/strict";
import { test } from "node:test";
import { createFaux, failure, stall } from "rx-assistant/testing";
import { TestScheduler } from "rxjs/testing";
import { suggestions } from "../dist/typeAhead.js";

const typed = { a: "Th", b: "The", c: "The ", d: "The cat", e: "" };

function check(responses, typing, expected, values) {
  const { model, streamFn, requests } = createFaux({ responses, chunkSize: 100 });
  new TestScheduler(assert.deepEqual).run(({ cold, expectObservable }) => {
    expectObservable(suggestions(cold(typing, typed), model, streamFn)).toBe(expected, { _: "", ...values });
  });
  return requests.map(({ prompt, aborted }) => ({ prompt, aborted }));
}

test("asks once for each pause, and not for a space or an empty box", () => {
  const requests = check(["end"], "a 99ms b 399ms c 99ms e 999ms |", "_ 399ms x 199ms _ 999ms |", { x: "end" });
  assert.deepEqual(requests, [{ prompt: "The", aborted: false }]);
});

test("the next key cancels the request and clears its suggestion at once", () => {
  const requests = check([stall("dog"), "sat"], "b 399ms d", "_ 299ms x 99ms _ 299ms y", { x: "dog", y: "sat" });
  assert.deepEqual(requests, [
    { prompt: "The", aborted: true },
    { prompt: "The cat", aborted: false },
  ]);
});

test("goes on after a failure", () => {
  check([failure("server"), "sat"], "b 399ms d", "_ 699ms y", { y: "sat" });
});
