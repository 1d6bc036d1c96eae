import { once } from "node:events";
import { createServer } from "node:http";
import { writeSse } from "rx-assistant/node";

const SENTENCE = "The quick brown fox jumps over the lazy dog. ";

/** Text of that many characters. */
export const prose = (size) => SENTENCE.repeat(size / SENTENCE.length + 1).slice(0, size);

/** The text deltas among session events, joined. Unlike a final message, this shows a delta lost or repeated. */
export const textIn = (events) =>
  events.map(({ assistantMessageEvent: event }) => (event?.type === "text_delta" ? event.delta : "")).join("");

/** Serves a registry on loopback. `start` also gets the request, and `onResponse` sees each response first. */
export async function serve(runs, start, onResponse) {
  const server = createServer((request, response) => {
    onResponse?.(response);
    request.resume();
    void writeSse(response, runs.handle(request, { start: (run) => start(run, request) }));
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 2048 }), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all([once(server, "close"), runs.close()]);
    },
  };
}
