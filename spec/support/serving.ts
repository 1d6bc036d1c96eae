import { stream } from "rx-assistant";
import { matchers } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import { encodeReply, FORMATS } from "../../adapters/loopback/encodeReply.js";
import { createPlanner } from "../../adapters/testing/planReply.js";
import { watch } from "./building.js";

expect.extend(matchers);

export const KEY = "sk-made-up-0123456789";
export const greeting = { messages: [{ role: "user", content: "Hi" }] };

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

/** A loopback server that is closed after the test. `call` streams from it, with no retries unless asked. */
export async function serve(api, responses, baseOptions = {}, modelFields = {}) {
  const server = await startLoopback({ responses });
  servers.push(server);
  const call = (options, context = greeting) =>
    stream(server.model(api, modelFields), context, { apiKey: KEY, maxRetries: 0, ...baseOptions, ...options });
  return Object.assign(server, { call });
}

/** Runs a stream to its end, checks its laws, and gives its result. */
export async function lawfulResult(source) {
  const seen = watch(source);
  const message = await source.result();
  expect(seen.events).toFollowProtocol();
  expect(seen).toMatchObject({ completed: true, errors: [] });
  expect(seen.events.at(-1).message ?? seen.events.at(-1).error).toBe(message);
  return message;
}

/** The vendor's events for a scripted response. */
export const vendorEvents = (api, response, pacing = {}) => [
  ...encodeReply(api, createPlanner(pacing)(response, 0), "loopback", 1),
];

/** Those events as the bytes of a body. */
export const framed = (api, events) => Buffer.concat(events.map((event) => Buffer.from(FORMATS[api].frame(event))));
