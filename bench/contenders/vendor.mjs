// Each vendor's own SDK in its cheapest form: raw events, with no message kept.
import { anthropicBody, collector, plainMessages } from "./rawEvents.mjs";

const openai = async ({ baseUrl }, apiKey) =>
  new (await import("openai")).default({ apiKey, baseURL: baseUrl, maxRetries: 0 });

const CLIENTS = {
  async "anthropic-messages"({ id, baseUrl }, apiKey) {
    const client = new (await import("@anthropic-ai/sdk")).default({ apiKey, baseURL: baseUrl, maxRetries: 0 });
    return (request) => client.messages.create(anthropicBody(id, request));
  },
  async "openai-completions"(model, apiKey) {
    const { chat } = await openai(model, apiKey);
    return ({ messages }) =>
      chat.completions.create({ model: model.id, stream: true, messages: plainMessages(messages) });
  },
  async "openai-responses"(model, apiKey) {
    const { responses } = await openai(model, apiKey);
    return ({ messages }) => responses.create({ model: model.id, stream: true, input: plainMessages(messages) });
  },
  async "google-generative-ai"({ id, baseUrl }, apiKey) {
    const { GoogleGenAI } = await import("@google/genai");
    const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: new URL(baseUrl).origin } });
    return ({ messages }) => models.generateContentStream({ model: id, contents: messages[0].text });
  },
  async "bedrock-converse-stream"({ id, baseUrl }, apiKey) {
    const { BedrockRuntimeClient, ConverseStreamCommand } = await import("@aws-sdk/client-bedrock-runtime");
    const { NodeHttpHandler } = await import("@smithy/node-http-handler");
    const client = new BedrockRuntimeClient({
      endpoint: baseUrl,
      region: "us-east-1",
      credentials: { accessKeyId: apiKey, secretAccessKey: apiKey },
      defaultsMode: "standard",
      requestHandler: new NodeHttpHandler(),
    });
    return async ({ messages: [{ role, text }] }) =>
      (await client.send(new ConverseStreamCommand({ modelId: id, messages: [{ role, content: [{ text }] }] }))).stream;
  },
};

export async function connect(model, apiKey) {
  const send = await CLIENTS[model.api](model, apiKey);
  return {
    async ask(request) {
      const { read, answer } = collector(model.api, request);
      for await (const event of await send(request)) read(event);
      return answer();
    },
  };
}
