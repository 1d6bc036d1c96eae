// aimock was written by others from the vendors' formats, so it checks us against a reading that is not our own.
import { LLMock } from "@copilotkit/aimock";
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { stream } from "rx-assistant";

const BASE_PATHS = {
  "anthropic-messages": "",
  "openai-responses": "/v1",
  "openai-completions": "/v1",
  "google-generative-ai": "/v1beta",
  "bedrock-converse-stream": "",
};
const ANSWER = "Hello from another server, 世界 🎉, in several pieces.";
const tools = [{ name: "weather", description: "The weather", parameters: { type: "object" } }];
const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 5 });

before(async () => {
  mock.on({ predicate: ({ messages }) => messages.at(-1).role === "tool" }, { content: "It rains." });
  mock.onMessage("hello", { content: ANSWER });
  mock.onMessage("weather", { toolCalls: [{ name: "weather", arguments: '{"city":"Oslo"}' }] });
  await mock.start();
});
after(() => mock.stop());

for (const [api, basePath] of Object.entries(BASE_PATHS)) {
  const ask = (...messages) => {
    const model = { id: "mock", api, provider: "aimock", baseUrl: mock.url + basePath };
    return stream(model, { messages, tools }, { apiKey: "made-up-key", maxRetries: 0 });
  };

  describe(`aimock on ${api}`, () => {
    test("streams text", async () => {
      const response = ask({ role: "user", content: "hello" });
      const deltas = [];
      for await (const event of response) if (event.type === "text_delta") deltas.push(event.delta);
      const { stopReason, errorMessage } = await response.result();
      assert.deepEqual([stopReason, errorMessage, deltas.join("")], ["stop", undefined, ANSWER]);
      assert.ok(deltas.length > 1);
    });

    test("streams a tool call, and reads its result", async () => {
      const question = { role: "user", content: "weather" };
      const message = await ask(question).result();
      assert.deepEqual([message.stopReason, message.errorMessage], ["toolUse", undefined]);
      const { id, name, arguments: args } = message.content.find(({ type }) => type === "toolCall");
      assert.deepEqual([name, args], ["weather", { city: "Oslo" }]);

      const content = [{ type: "text", text: "Rain" }];
      const result = { role: "toolResult", toolCallId: id, toolName: name, content, isError: false };
      assert.equal((await ask(question, message, result).result()).content.at(-1)?.text, "It rains.");
    });
  });
}
