import { createSession, textOf } from "rx-assistant/operators";
import { createFaux } from "rx-assistant/testing";
import { TestScheduler } from "rxjs/testing";

/** Retries at exactly 10, 20 and 40 ms. */
export const STEADY = { baseDelayMs: 10, jitter: 0 };

/** A session on the faux provider, with its events, requests and reported errors. */
export function openSession(responses, { faux: fauxOptions = {}, ...options } = {}) {
  const { model, streamFn, requests } = createFaux({ responses, chunkSize: 1000, ...fauxOptions });
  const errors = [];
  const session = createSession({ model, streamFn, retry: STEADY, onError: (error) => errors.push(error), ...options });
  const events = [];
  session.events$.subscribe((event) => events.push(event));
  const seen = (type) => events.filter((event) => event.type === type);
  return { session, model, requests, events, errors, seen };
}

/** A tool that takes any arguments. */
export function tool(name, execute = () => "done", more = {}) {
  return { name, description: name, parameters: { type: "object" }, execute, ...more };
}

/** One short line for each message. */
export function lines(messages) {
  return messages.map((message) => `${message.role}: ${message.summary ?? message.command ?? textOf(message)}`.trim());
}

/** Runs `test` in virtual time. */
export function inVirtualTime(test) {
  return new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test);
}

/** Whether a request is a compaction's. */
export function isSummaryRequest({ context }) {
  return context.systemPrompt?.startsWith("You summarise") ?? false;
}

/** A Promise with its `resolve`. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => (open = resolve));
  return { promise, open };
}

/** Lets pending Promises run. */
export function tick() {
  return new Promise((resolve) => setImmediate(resolve));
}
