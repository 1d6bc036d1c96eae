import * as anthropicApi from "@earendil-works/pi-ai/api/anthropic-messages";
import { streamSimple } from "@earendil-works/pi-ai/compat";
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fromPi } from "rx-assistant";
import { cutAfter, failure, overflow, rateLimit, thinking, toolCall } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";

const options = { apiKey: "made-up-key", maxRetries: 0 };
const context = {
  systemPrompt: "Answer in haiku.",
  messages: [{ role: "user", content: "Weather?" }],
  tools: [{ name: "weather", description: "Looks outside.", parameters: { type: "object", properties: {} } }],
};

async function serve(t, api, responses, settings) {
  const server = await startLoopback({ responses, chunkSize: 3, ...settings });
  t.after(() => server.close());
  const { id, provider, baseUrl } = server.model(api);
  return { server, model: { id, api, provider, baseUrl } };
}

for (const api of ["anthropic-messages", "openai-responses", "openai-completions", "google-generative-ai"]) {
  describe(`fromPi on ${api}`, () => {
    test("gives snapshots that hold exactly the deltas so far", async (t) => {
      const content = [thinking("One city."), "Checking 🌦️ now.", toolCall("weather", { city: "Oslo" })];
      const { model } = await serve(t, api, [{ content, usage: { input: 11, output: 7 } }]);
      const events = await Array.fromAsync(fromPi(streamSimple)(model, context, options));

      let text = "";
      for (const { type, delta, partial, contentIndex } of events) {
        if (type === "text_delta") assert.equal(partial.content[contentIndex].text, (text += delta));
      }
      const { message } = events.at(-1);
      assert.equal(text, "Checking 🌦️ now.");
      assert.deepEqual(events[0].partial.content, []);
      assert.equal(message.stopReason, "toolUse");
      assert.equal(message.content[0].thinking, "One city.");
      assert.deepEqual(message.content.find(({ type }) => type === "toolCall").arguments, { city: "Oslo" });
      assert.equal(message.usage.output, 7);
    });

    for (const [kind, response] of [
      ["rate_limit", rateLimit(1)],
      ["context_overflow", overflow()],
      ["auth", failure("auth")],
      ["network", cutAfter(2, "Some long text")],
    ]) {
      test(`gives a failure of kind ${kind}`, async (t) => {
        const { model } = await serve(t, api, () => response);
        const message = await fromPi(streamSimple)(model, context, options).result();

        assert.equal(message.failure.kind, kind, message.errorMessage);
      });
    }

    test("hangs up when its reader leaves", async (t) => {
      const { model, server } = await serve(t, api, ["word ".repeat(5000)], { intervalMs: 5 });
      for await (const { type } of fromPi(streamSimple)(model, context, options)) if (type === "text_delta") break;
      await server.requests[0].closed;

      assert.equal(server.requests[0].hungUp, true);
    });
  });
}

for (const [name, piStream] of Object.entries({ general: streamSimple, "single-API": anthropicApi.streamSimple })) {
  test(`Pi's ${name} entry point sends the prompt and the tools, once`, async (t) => {
    const { model, server } = await serve(t, "anthropic-messages", ["Hi"]);
    await fromPi(piStream)(model, context, options).result();

    assert.equal(server.requests[0].bodyText.match(/Answer in haiku/g)?.length, 1);
    assert.equal(server.requests[0].bodyText.match(/Looks outside/g)?.length, 1);
  });
}
