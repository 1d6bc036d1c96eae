import { startLoopback } from "../../adapters/loopback/index.js";

export const hello = { messages: [{ role: "user", content: "Hello" }] };

/** Calls a provider against a loopback server that gives `response`. Gives the result, its events and the request. */
export async function replay(streamFn, api, response, { model = {}, context = hello, ...options } = {}) {
  const server = await startLoopback({ responses: [response] });
  try {
    const events = [];
    const stream = streamFn(server.model(api, model), context, { apiKey: "made-up-key", maxRetries: 0, ...options });
    stream.subscribe((event) => events.push(event));
    const message = await stream.result();
    return { message, events, request: server.requests[0] };
  } finally {
    await server.close();
  }
}

/** A response that carries one JSON body, as from a server that does not stream. */
export const wholeBody = (body) => ({ headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
