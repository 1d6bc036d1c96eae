import { jsonSchema, stepCountIs, streamText } from "ai";

globalThis.AI_SDK_LOG_WARNINGS = false;

const MODELS = {
  "anthropic-messages": async ({ apiKey, baseURL }) =>
    (await import("@ai-sdk/anthropic")).createAnthropic({ apiKey, baseURL: `${baseURL}/v1` }),
  "openai-completions": async (settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).chat,
  "openai-responses": async (settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).responses,
  "google-generative-ai": async (settings) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings),
  "bedrock-converse-stream": async (settings) =>
    (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock({ ...settings, region: "us-east-1" }),
};

const toTools = (tools, execute) =>
  Object.fromEntries(
    tools.map(({ name, description, parameters }) => [
      name,
      { description, inputSchema: jsonSchema(parameters), execute },
    ]),
  );

export async function connect({ api, id, baseUrl }, apiKey) {
  const model = (await MODELS[api]({ apiKey, baseURL: baseUrl }))(id);
  const settings = { model, maxOutputTokens: 4096, maxRetries: 0, onError() {} };
  return {
    async ask({ messages, tools, onText }) {
      const answer = { text: "" };
      const result = streamText({
        ...settings,
        messages: messages.map(({ role, text }) => ({ role, content: text })),
        tools: toTools(tools),
      });
      for await (const part of result.fullStream) {
        if (part.type === "text-delta") {
          answer.text += part.text;
          onText?.();
        } else if (part.type === "tool-call") answer.arguments = part.input;
      }
      return answer;
    },
    async runAgent(tools, execute) {
      const result = streamText({
        ...settings,
        prompt: "Go",
        tools: toTools(tools, execute),
        stopWhen: stepCountIs(100),
      });
      await result.consumeStream();
      return (await result.steps).at(-1).text;
    },
  };
}
