import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { lastValueFrom, toArray } from "rxjs";
import { agentLoop, createRunRegistry, defineTool, textOf, toState } from "rx-assistant";
import { writeSse } from "rx-assistant/node";
import { createFaux, verifyProtocol } from "rx-assistant/testing";

export const ANSWER = Array.from({ length: 60 }, (_, n) => `w${n}🙂`).join(" ");
export const quickly = { retry: { baseDelayMs: 1, maxDelayMs: 20 } };

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A registry behind a real HTTP server. `intercept` sees each request first, and returns true if it has answered. */
export async function serve({ responses = () => ANSWER, tools = [], start, authorize, intercept, ...options } = {}) {
  const faux = createFaux({ responses, intervalMs: 1, chunkSize: 5 });
  const onError = jest.fn();
  const runs = createRunRegistry({ intervalMs: 1, onError, ...options });
  const requests = [];
  const server = createServer(async (req, res) => {
    const body = await text(req);
    requests.push(req);
    const loop = (run) =>
      agentLoop(body || "Hi", { messages: [], tools }, { model: faux.model, streamFn: faux.streamFn, ...run });
    const handle = () => runs.handle(req, { user: req.headers["x-user"], authorize, start: start ?? loop });
    if (!(await intercept?.(req, res, handle))) await writeSse(res, handle());
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  cleanups.push(async () => {
    await runs.close();
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  });
  return { url: `http://127.0.0.1:${server.address().port}/chat`, runs, faux, requests, onError, server };
}

/** A tool that needs approval. */
export function guardedTool() {
  const execute = jest.fn(() => ({ content: [{ type: "text", text: "Paid." }] }));
  return defineTool({ name: "pay", description: "", parameters: { type: "object" }, needsApproval: true, execute });
}

/** The events of a run, which must be lawful. */
export const eventsOf = (run) => lastValueFrom(run.pipe(verifyProtocol(), toArray()));
/** The last state of a run, which must be lawful. */
export const outcomeOf = (run) => lastValueFrom(run.pipe(verifyProtocol(), toState()));
export const answerOf = (state) => textOf(state.messages.at(-1));
export const isDelta = (event) => event.assistantMessageEvent?.type === "text_delta";

export async function until(condition) {
  while (!(await condition())) await sleep(5);
}
