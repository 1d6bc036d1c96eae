import { streamOpenAICompletions } from "../../../adapters/openai-completions/index.js";
import { streamOpenAIResponses } from "../../../adapters/openai-responses/index.js";
import { watch } from "../../support/building.js";

export const user = (content) => ({ role: "user", content });
export const image = { type: "image", mimeType: "image/png", data: "AAAA" };
export const tool = (name) => ({ name, description: "A tool", parameters: { type: "object", properties: {} } });
export const resultOf = (call, content) => ({
  role: "toolResult",
  toolCallId: call.id,
  toolName: call.name,
  content: typeof content === "string" ? [{ type: "text", text: content }] : content,
  isError: false,
});
export const callsOf = (message) =>
  message.content.filter(({ type }) => type === "toolCall").map((call) => [call.name, call.arguments]);

function client(api, streamFn) {
  /** One request. A list of events is answered as SSE, and anything else as one JSON body. */
  async function exchange(reply, { model = {}, messages = [user("Hi")], systemPrompt, tools, ...options } = {}) {
    const frame = (event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
    let sent;
    const fetch = async (url, { headers, body }) => {
      sent = { url, headers: Object.fromEntries(new Headers(headers)), body: JSON.parse(body) };
      return Array.isArray(reply) ? new Response(reply.map(frame).join("")) : Response.json(reply);
    };
    const stream = streamFn(
      { id: "m", api, provider: "test", baseUrl: "http://127.0.0.1:1/v1", ...model },
      { systemPrompt, messages, tools },
      { apiKey: "made-up-key", maxRetries: 0, fetch, ...options },
    );
    const { events, types } = watch(stream);
    const message = await stream.result();
    return { message, events, types, ...sent };
  }
  return {
    exchange,
    read: async (reply, setup) => (await exchange(reply, setup)).message,
    bodyOf: async (setup) => (await exchange([], setup)).body,
  };
}

export const completions = client("openai-completions", streamOpenAICompletions);
export const responses = client("openai-responses", streamOpenAIResponses);
