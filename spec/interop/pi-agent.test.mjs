import { Agent } from "@earendil-works/pi-agent-core";
import { streamSimple } from "@earendil-works/pi-ai/compat";
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { agentLoop, fromPi, stream, textOf } from "rx-assistant";
import { thinking, toolCall } from "rx-assistant/testing";
import { LOOPBACK_APIS, startLoopback } from "rx-assistant/testing/server";

const apiKey = "made-up-key";
const systemPrompt = "Answer in haiku.";
const says = (text) => ({ content: [{ type: "text", text }], details: {} });

// One object serves both libraries.
const weather = {
  name: "weather",
  label: "Weather",
  description: "Looks outside.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  async execute(_id, { city }, _signal, onUpdate) {
    await setTimeout(city === "Oslo" ? 20 : 1);
    onUpdate(says("Looking"));
    if (city === "Atlantis") throw new Error("Sunk");
    return says(`Rain in ${city}`);
  },
};
const oneCall = [[thinking("One city."), "Checking.", toolCall("weather", { city: "Oslo" })], "It rains."];

async function serve(t, api, responses) {
  const server = await startLoopback({ responses });
  t.after(() => server.close());
  return { server, model: server.model(api) };
}

async function runPi(model, options = {}) {
  const initialState = { systemPrompt, model, tools: [weather] };
  const agent = new Agent({ initialState, streamFn: stream, getApiKey: () => apiKey, ...options });
  const events = [];
  agent.subscribe((event) => void events.push(event));
  await agent.prompt("Weather?");
  // Pi 1.x keeps its prompt and tools in the transcript.
  return events.filter(({ message }) => message?.role !== "system");
}

async function runOurs(model, options = {}) {
  const events = [];
  const context = { systemPrompt, messages: [], tools: [weather] };
  await agentLoop("Weather?", context, { model, apiKey, ...options }).forEach((event) => events.push(event));
  return events;
}

function assertRoundTrip(events, { requests }) {
  assert.deepEqual(events.at(-1).messages.slice(-3).map(textOf), ["Checking.", "Rain in Oslo", "It rains."]);
  assert.equal(requests.length, 2);
  for (const expected of [systemPrompt, weather.description, "Rain in Oslo"]) {
    assert.ok(requests[1].bodyText.includes(expected), `the second request lacks "${expected}"`);
  }
}

for (const api of LOOPBACK_APIS) {
  test(`Pi's agent completes a tool run on our stream: ${api}`, async (t) => {
    const { model, server } = await serve(t, api, oneCall);
    assertRoundTrip(await runPi(model), server);
  });
}

for (const api of ["anthropic-messages", "openai-responses", "openai-completions", "google-generative-ai"]) {
  test(`our loop completes a tool run on Pi's stream: ${api}`, async (t) => {
    const { model, server } = await serve(t, api, oneCall);
    assertRoundTrip(await runOurs(model, { streamFn: fromPi(streamSimple) }), server);
  });
}

describe("our events come in Pi's order", () => {
  const call = (city) => toolCall("weather", { city }, city);
  const mixed = [call("Oslo"), toolCall("tides", {}, "unknown"), toolCall("weather", {}, "invalid"), call("Atlantis")];
  const outline = ({ type, message, assistantMessageEvent, toolCallId, isError }) =>
    [type, message?.role, assistantMessageEvent?.type, toolCallId ?? message?.toolCallId, isError].join(" ");

  for (const [name, responses, options] of [
    ["one call", [[thinking("Hm."), call("Oslo")], "It rains."]],
    ["parallel calls that fail in every way", [mixed, "It rains."]],
    ["sequential calls", [mixed, "It rains."], { toolExecution: "sequential" }],
    ["a blocked call", [call("Oslo"), "Sorry."], { beforeToolCall: async () => ({ block: true }) }],
    ["a result that terminates", [call("Oslo")], { afterToolCall: async () => ({ terminate: true }) }],
    ["calls cut by the token limit", [{ content: [call("Oslo"), call("Rome")], stopReason: "length" }, "Sorry."]],
    ["a refused request", [{ failure: { kind: "auth" } }]],
  ]) {
    test(name, async (t) => {
      const theirs = await runPi((await serve(t, "anthropic-messages", responses)).model, options);
      const ours = await runOurs((await serve(t, "anthropic-messages", responses)).model, options);
      assert.deepEqual(ours.map(outline), theirs.map(outline));
    });
  }
});
