// No library at all: undici's dispatch, a split, JSON.parse and concatenation.
import { Agent } from "undici";
import { anthropicBody, collector } from "./rawEvents.mjs";

const PATHS = {
  "anthropic-messages": "/v1/messages",
  "openai-completions": "/chat/completions",
  "openai-responses": "/responses",
  "google-generative-ai": "/models/m:streamGenerateContent?alt=sse",
};

export function connect({ api, id, baseUrl }) {
  if (!PATHS[api]) return undefined;
  const agent = new Agent();
  const { origin, pathname, search } = new URL(baseUrl + PATHS[api]);
  const ask = (request) =>
    new Promise((resolve, reject) => {
      const { read, answer } = collector(api, request);
      const decoder = new TextDecoder();
      let rest = "";
      agent.dispatch(
        { origin, path: pathname + search, method: "POST", body: JSON.stringify(anthropicBody(id, request)) },
        {
          onRequestStart() {},
          onResponseData(_controller, chunk) {
            const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
            rest = lines.pop();
            for (const line of lines) if (line.startsWith("data: {")) read(JSON.parse(line.slice(6)));
          },
          onResponseEnd: () => resolve(answer()),
          onResponseError: (_controller, error) => reject(error),
        },
      );
    });
  return { ask };
}
