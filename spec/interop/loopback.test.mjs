// The loopback server is only useful if it speaks as the vendors do, so their own SDKs and pi-ai must understand it.
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import OpenAI from "openai";
import { failure, overflow, rateLimit, thinking, toolCall } from "rx-assistant/testing";
import { LOOPBACK_APIS, startLoopback } from "rx-assistant/testing/server";

const apiKey = "made-up-key";
const messages = [{ role: "user", content: "Weather?" }];
const reply = {
  content: [thinking("Two cities."), "Checking 🌦️ now.", toolCall("weather", { city: "Oslo" }), toolCall("time")],
  usage: { input: 11, output: 7, cacheRead: 5 },
};
const expected = {
  text: "Checking 🌦️ now.",
  calls: [
    ["call_1", "weather", { city: "Oslo" }],
    ["call_2", "time", {}],
  ],
  output: 7,
};

const sdkReaders = {
  async "anthropic-messages"({ baseUrl }) {
    const client = new Anthropic({ apiKey, baseURL: baseUrl, maxRetries: 0 });
    const { content, usage } = await client.messages.stream({ model: "m", max_tokens: 99, messages }).finalMessage();
    return {
      text: content.map((block) => block.text ?? "").join(""),
      calls: content.filter(({ type }) => type === "tool_use").map(({ id, name, input }) => [id, name, input]),
      output: usage.output_tokens,
    };
  },
  async "openai-completions"({ baseUrl }) {
    const client = new OpenAI({ apiKey, baseURL: baseUrl, maxRetries: 0 });
    const { choices, usage } = await client.chat.completions.stream({ model: "m", messages }).finalChatCompletion();
    const { content, tool_calls } = choices[0].message;
    return {
      text: content,
      calls: tool_calls.map(({ id, function: call }) => [id, call.name, JSON.parse(call.arguments)]),
      output: usage.completion_tokens,
    };
  },
  async "openai-responses"({ baseUrl }) {
    const client = new OpenAI({ apiKey, baseURL: baseUrl, maxRetries: 0 });
    const { output, usage } = await client.responses.stream({ model: "m", input: messages }).finalResponse();
    return {
      text: output.find(({ type }) => type === "message").content[0].text,
      calls: output.filter((item) => item.call_id).map((call) => [call.call_id, call.name, JSON.parse(call.arguments)]),
      output: usage.output_tokens,
    };
  },
  async "google-generative-ai"({ baseUrl }) {
    const httpOptions = { baseUrl: new URL(baseUrl).origin, retryOptions: { attempts: 1 } };
    const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions });
    const chunks = await Array.fromAsync(await models.generateContentStream({ model: "m", contents: "Weather?" }));
    const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts).filter((part) => !part.thought);
    return {
      text: parts.map((part) => part.text ?? "").join(""),
      calls: parts.flatMap(({ functionCall: call }) => (call ? [[call.id, call.name, call.args]] : [])),
      output: chunks.at(-1).usageMetadata.candidatesTokenCount,
    };
  },
  async "bedrock-converse-stream"({ baseUrl }) {
    const client = new BedrockRuntimeClient({
      endpoint: baseUrl,
      region: "us-east-1",
      credentials: { accessKeyId: "made-up", secretAccessKey: "made-up" },
      defaultsMode: "standard",
      maxAttempts: 1,
      requestHandler: new NodeHttpHandler(),
    });
    const request = { modelId: "m", messages: [{ role: "user", content: [{ text: "Weather?" }] }] };
    const events = await Array.fromAsync((await client.send(new ConverseStreamCommand(request))).stream);
    const deltas = events.flatMap((event) => event.contentBlockDelta ?? []);
    const inputAt = (index) => deltas.filter((d) => d.contentBlockIndex === index).map((d) => d.delta.toolUse.input);
    return {
      text: deltas.map(({ delta }) => delta.text ?? "").join(""),
      calls: events
        .flatMap((event) => event.contentBlockStart ?? [])
        .map(({ contentBlockIndex, start: { toolUse } }) => [
          toolUse.toolUseId,
          toolUse.name,
          JSON.parse(inputAt(contentBlockIndex).join("")),
        ]),
      output: events.at(-1).metadata.usage.outputTokens,
    };
  },
};

async function readWithPi(model) {
  const { stream } = await import(`@earendil-works/pi-ai/api/${model.api}`);
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const piModel = { ...model, name: "m", reasoning: false, input: ["text"], cost, contextWindow: 1e5, maxTokens: 99 };
  const env = { AWS_BEDROCK_SKIP_AUTH: "1", AWS_BEDROCK_FORCE_HTTP1: "1", AWS_REGION: "us-east-1" };
  const context = { messages: [{ ...messages[0], timestamp: 0 }] };
  return stream(piModel, context, { apiKey, maxRetries: 0, env }).result();
}

async function serve(t, api, response) {
  const server = await startLoopback({ responses: () => response });
  t.after(() => server.close());
  return server.model(api);
}

for (const api of LOOPBACK_APIS) {
  describe(api, () => {
    test("the vendor's SDK reads text, calls and usage", async (t) => {
      assert.deepEqual(await sdkReaders[api](await serve(t, api, reply)), expected);
    });

    test("the vendor's SDK sees a rate limit", async (t) => {
      const isRateLimit = (error) => (error.status ?? error.$metadata.httpStatusCode) === 429;
      await assert.rejects(sdkReaders[api](await serve(t, api, rateLimit(10))), isRateLimit);
    });

    test("the vendor's SDK sees an error within the stream", async (t) => {
      const model = await serve(t, api, failure("overloaded", { content: "Hello", errorMessage: "Too busy" }));
      await assert.rejects(sdkReaders[api](model), /Too busy/);
    });

    test("pi-ai reads thinking, text, calls and usage", async (t) => {
      const { content, usage, stopReason, errorMessage } = await readWithPi(await serve(t, api, reply));
      assert.equal(stopReason, "toolUse", errorMessage);
      assert.equal(content[0].thinking, "Two cities.");
      assert.deepEqual([usage.input, usage.cacheRead], [11, 5]);
      const calls = content.filter(({ type }) => type === "toolCall");
      const actual = calls.map((call) => [call.id.split("|")[0], call.name, call.arguments]);
      assert.deepEqual({ text: content[1].text, calls: actual, output: usage.output }, expected);
    });

    test("pi-ai recognises the overflow", async (t) => {
      const { isContextOverflow } = await import("@earendil-works/pi-ai");
      assert.ok(isContextOverflow(await readWithPi(await serve(t, api, overflow()))));
    });
  });
}
