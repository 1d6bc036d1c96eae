import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { DefaultChatTransport, readUIMessageStream, streamText } from "ai";
import { from, lastValueFrom, toArray } from "rxjs";
import { startLoopback } from "rx-assistant/testing/server";
import {
  agentLoop,
  createRunRegistry,
  fromWire,
  startRun,
  toCompactWire,
  throttleRender,
  toSseResponse,
  toText,
  toWire,
} from "rx-assistant";
import { printHead, printRow, rounded } from "../measure.mjs";
import { prose, textIn } from "./serving.mjs";

const ANSWER = prose(2000);
const apiKey = "made-up-key";

/** The size of a response's body, and a `fetch` that gives it again. */
async function capture(response) {
  const body = await response.arrayBuffer();
  return { byteLength: body.byteLength, fetch: async () => new Response(body, response) };
}

/** Each asks the provider, and gives the bytes that it would send to a browser and the text that its client reads. */
const SENDERS = {
  async aiSdk({ id, baseUrl: baseURL }) {
    const model = createOpenAI({ apiKey, baseURL }).chat(id);
    const response = streamText({ model, prompt: "Hi" }).toUIMessageStreamResponse();
    const { byteLength, fetch } = await capture(response);
    const transport = new DefaultChatTransport({ api: baseURL, fetch });
    const messages = await Array.fromAsync(
      readUIMessageStream({ stream: await transport.sendMessages({ messages: [] }) }),
    );
    return [byteLength, messages.at(-1).parts.at(-1).text];
  },
  async registry(model) {
    const start = (run) => agentLoop("Hi", { messages: [] }, { model, apiKey, ...run });
    let byteLength;
    const fetch = async (url, init) => {
      const reply = createRunRegistry().handle(new Request(url, init), { start });
      const captured = await capture(await toSseResponse(reply));
      byteLength = captured.byteLength;
      return captured.fetch();
    };
    const events = await lastValueFrom(startRun(model.baseUrl, { fetch }).pipe(toArray()));
    assert.deepEqual(events.at(-1), { type: "agent_settled" });
    return [byteLength, textIn(events)];
  },
  compactRecords: (model) => sendRecords(model, toCompactWire()),
  records: (model) => sendRecords(model, toWire()),
};

async function sendRecords(model, encode) {
  const run = agentLoop("Hi", { messages: [] }, { model, apiKey });
  const records = await lastValueFrom(run.pipe(throttleRender(), encode, toArray()));
  return [Buffer.byteLength(JSON.stringify(records)), await lastValueFrom(from(records).pipe(fromWire(), toText()))];
}

/** The same paced answer, in deltas of four characters, from a provider on loopback. All ours are throttled. */
export async function compareBytes() {
  printHead(
    "Bytes for a 2 KB answer",
    "AI SDK's SSE",
    "A served run's SSE",
    "Ratio",
    "`toCompactWire`",
    "Ratio",
    "`toWire`",
    "Ratio",
  );
  for (const intervalMs of [20, 5, 2]) {
    const provider = await startLoopback({ responses: () => ANSWER, chunkSize: 4, intervalMs });
    const results = await Promise.all(Object.values(SENDERS).map((send) => send(provider.model("openai-completions"))));
    await provider.close();
    for (const [, text] of results) assert.equal(text, ANSWER);
    const [theirs, ...ours] = results.map(([bytes]) => bytes);
    printRow(
      `A delta every ${intervalMs} ms`,
      rounded(theirs),
      ...ours.flatMap((bytes) => [rounded(bytes), (bytes / theirs).toFixed(2)]),
    );
    assert.ok(ours[0] <= theirs / 2, "A served run must take at most half the AI SDK's bytes.");
  }
}
