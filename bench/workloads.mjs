// Each workload says what the server answers, and what a contender does and must end up with.
import assert from "node:assert/strict";
import { history, prose, rows, times, tokens, tools } from "./data.mjs";
import { cpuMs, medianCpuMs } from "./measure.mjs";
import { recordingsOf } from "./recordings.mjs";

const [ANTHROPIC, COMPLETIONS, RESPONSES] = ["anthropic-messages", "openai-completions", "openai-responses"];
const [GOOGLE, BEDROCK] = ["google-generative-ai", "bedrock-converse-stream"];
const prompt = (text) => ({ messages: [{ role: "user", text }], tools: [] });
const textOf = (deltas) => ({ type: "text", text: deltas.join(""), deltas });

async function repeat(count, action) {
  for (let index = 0; index < count; index++) await action(index);
}

function textDeltas(name, api, target) {
  return {
    name: `50,000 text deltas: ${name}`,
    api,
    target,
    unit: "ms",
    inBulk: true,
    respond: () => textOf(tokens(50_000)),
    measure({ ask }) {
      const expected = tokens(50_000).join("");
      return medianCpuMs(
        () => ask(prompt("Go")),
        ({ text }) => assert.ok(text === expected),
      );
    },
  };
}

function streamedArguments(name, makeArguments, sizeOf, leastSizes) {
  return {
    name,
    api: ANTHROPIC,
    target: 2,
    unit: "ms",
    inBulk: true,
    respond: () => ({ content: { type: "toolCall", name: "tool_0", arguments: makeArguments() }, chunkSize: 12 }),
    measure({ ask }) {
      const expected = JSON.stringify(makeArguments());
      async function run() {
        let [sizes, size] = [0, 0];
        const onPreview = (preview) => (sizes += size !== (size = sizeOf(preview) ?? 0));
        return { ...(await ask({ ...prompt("Go"), tools: tools(1), onPreview })), sizes };
      }
      return medianCpuMs(run, (answer) => {
        assert.ok(JSON.stringify(answer.arguments) === expected);
        assert.ok(!answer.mustPreview || answer.sizes >= leastSizes, `The preview showed only ${answer.sizes} sizes.`);
      });
    },
  };
}

const [STREAMS, PACED_DELTAS] = [500, 100];
const paced = {
  processes: 1,
  api: ANTHROPIC,
  respond: () => ({ content: textOf(tokens(PACED_DELTAS)), intervalMs: 25 }),
};
async function askAtOnce(ask, count, onText) {
  const expected = tokens(PACED_DELTAS).join("");
  const answers = await Promise.all(times(count, () => ask({ ...prompt("Go"), onText })));
  assert.ok(answers.every(({ text }) => text === expected));
}

function liveBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

function recorded(name, api) {
  const ROUNDS = 10;
  let recordings;
  return {
    name: `Recorded responses: ${name}`,
    api,
    target: 2,
    unit: "ms",
    needsShared: true,
    inBulk: true,
    respond({ prompt }) {
      const { events } = (recordings ??= recordingsOf(api))[prompt];
      return { events: api === COMPLETIONS ? [...events, "[DONE]"] : events };
    },
    async measure({ ask }) {
      const texts = recordingsOf(api).map(({ text }) => text);
      const isRight = async (index) => (await ask(prompt(`${index}`)).catch(() => ({}))).text === texts[index];
      // Every contender is sent them all. A peer is excused those that it gets wrong from the start.
      const mustBeRight = [];
      await repeat(texts.length, async (index) => mustBeRight.push(await isRight(index)));
      assert.ok(mustBeRight.filter(Boolean).length > texts.length / 2);
      const round = () => repeat(texts.length, async (index) => assert.equal(await isRight(index), mustBeRight[index]));
      return (await medianCpuMs(() => repeat(ROUNDS, round))) / ROUNDS;
    },
  };
}

export const workloads = [
  textDeltas("Anthropic", ANTHROPIC, 2),
  textDeltas("Chat Completions", COMPLETIONS, 3),
  textDeltas("Responses", RESPONSES, 4),
  textDeltas("Google", GOOGLE, 6),
  textDeltas("Bedrock", BEDROCK, 2),
  streamedArguments(
    "A 640 KB string argument",
    () => ({ text: prose(640_000) }),
    ({ text }) => text?.length,
    40_000,
  ),
  streamedArguments(
    "An argument of 4,000 objects",
    () => ({ rows: rows(4000) }),
    ({ rows }) => rows?.length,
    3000,
  ),
  {
    ...paced,
    name: "500 paced streams: CPU per event",
    target: 1.7,
    unit: "µs",
    measure: async ({ ask }) => ((await medianCpuMs(() => askAtOnce(ask, STREAMS))) * 1000) / (STREAMS * PACED_DELTAS),
  },
  {
    ...paced,
    name: "500 paced streams: heap per stream",
    target: 3,
    unit: "KB",
    async measure({ ask }) {
      await askAtOnce(ask, 10);
      const before = liveBytes();
      let [deltas, during] = [0, 0];
      await askAtOnce(ask, STREAMS, () => ++deltas === (STREAMS * PACED_DELTAS) / 2 && (during = liveBytes()));
      return (during - before) / STREAMS / 1000;
    },
  },
  {
    name: "A short request with 40 messages and 5 tools",
    api: ANTHROPIC,
    target: 2.5,
    unit: "µs",
    inBulk: true,
    respond: () => textOf(tokens(20)),
    async measure({ ask }) {
      const [request, expected] = [{ messages: history(41), tools: tools(5) }, tokens(20).join("")];
      const run = () => repeat(200, async () => assert.equal((await ask(request)).text, expected));
      return ((await medianCpuMs(run)) * 1000) / 200;
    },
  },
  {
    name: "An agent loop of 30 tool turns",
    api: ANTHROPIC,
    target: 3,
    unit: "ms",
    respond({ body }) {
      const call = { type: "toolCall", name: "tool_0", arguments: { query: prose(60), limit: 3 } };
      return body.messages.length > 60 ? "Done." : [textOf(tokens(20)), call];
    },
    async measure({ runAgent }) {
      if (!runAgent) return undefined;
      const [offered, result] = [tools(5), prose(1000)];
      const run = async () => {
        let calls = 0;
        assert.equal(await runAgent(offered, () => (calls++, result)), "Done.");
        assert.equal(calls, 30);
      };
      return (await medianCpuMs(() => repeat(5, run))) / 5;
    },
  },
  {
    name: "Process start to first event",
    api: ANTHROPIC,
    target: 1,
    unit: "ms",
    processes: 9,
    against: "pi",
    respond: () => "Hi",
    async measure({ ask }) {
      let first;
      assert.equal((await ask({ ...prompt("Go"), onText: () => (first ??= cpuMs()) })).text, "Hi");
      return first;
    },
  },
  recorded("Anthropic", ANTHROPIC),
  recorded("Chat Completions", COMPLETIONS),
  recorded("Responses", RESPONSES),
  recorded("Google", GOOGLE),
  recorded("Bedrock", BEDROCK),
];
