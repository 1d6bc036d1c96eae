// Conversations are written by the real adapters, cut and disordered at random, and then sent to every API.
import fc from "fast-check";
import { lastValueFrom, tap } from "rxjs";
import { startLoopback } from "../../../adapters/loopback/startLoopback.js";
import { refusalOf } from "../../../adapters/loopback/strict/refusalOf.js";
import { stream } from "../../../adapters/provider/stream.js";
import { hasFailed, textOf, toolCallsOf } from "../../../lib/messages.js";
import { image, result, text, user } from "../../support/history.js";

const MODELS = [
  ["anthropic-messages", "anthropic", "claude-sonnet-4-5"],
  ["anthropic-messages", "anthropic", "claude-opus-5-5"],
  ["openai-responses", "openai", "gpt-5"],
  ["openai-completions", "openai", "gpt-5"],
  ["openai-completions", "deepseek", "deepseek-reasoner"],
  ["openai-completions", "mistral", "mistral-large-latest"],
  ["google-generative-ai", "google", "gemini-2.5-pro"],
  ["google-generative-ai", "google", "gemini-3-pro-preview"],
  ["bedrock-converse-stream", "amazon-bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"],
  ["bedrock-converse-stream", "amazon-bedrock", "amazon.nova-pro-v1:0"],
];
const signatureOf = (author) => `SignedBy${author}Xyz`;
const tools = [{ name: "look", description: "", parameters: { type: "object", additionalProperties: false } }];

const oneOf = fc.constantFrom;
const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary, weight: 1 });
const words = oneOf("Hello 🎉", "", " \n", "trailing ", "half \ud83c", "\\ud83c");
const inputs = fc.array(fc.oneof(words.map(text), fc.constant(image)), { maxLength: 2 });
const block = fc.oneof(
  fc.record({ type: oneOf("text"), text: words }),
  fc.record({ type: oneOf("thinking"), thinking: words }),
  fc.record({
    type: oneOf("toolCall"),
    id: oneOf("call_0", "call_1", "functions.look:0", "a b/c", "call_0|fc_1", "x".repeat(70), `${"x".repeat(70)}y`),
    name: oneOf("look", "look", "multi_tool_use.parallel"),
    deltas: oneOf(["{}"], ['{"q":"\\ud83c"}'], ['{"q":', "[1]}"], ['{"q":']),
  }),
);
const step = fc.record({
  reply: fc.record({ content: fc.array(block, { maxLength: 4 }), stopReason: rarely(oneOf("length", "error")) }),
  abortAfter: rarely(fc.nat(8)),
  otherAuthor: rarely(fc.nat(MODELS.length - 1)),
  results: fc.array(fc.record({ copies: oneOf(1, 1, 1, 0, 2), content: inputs, isError: fc.boolean() }), {
    minLength: 4,
    maxLength: 4,
  }),
  interjection: sometimes(fc.oneof(words, inputs)),
  isReversed: fc.boolean(),
});
const scenario = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 4 }),
  // As a careless compaction would.
  dropFirst: oneOf(0, 0, 1, 2),
  ending: sometimes(fc.constant(user("Go on"))),
  tools: sometimes(fc.constant(tools)),
  options: fc.record({
    reasoning: sometimes(oneOf("off", "low", "max")),
    toolChoice: sometimes(oneOf("auto", "none", "required", { type: "tool", name: "look" })),
    maxTokens: sometimes(oneOf(10, 2000)),
    temperature: sometimes(oneOf(0.5)),
  }),
});

let server, models, reply;
beforeAll(async () => {
  server = await startLoopback({ responses: () => reply, check: refusalOf, chunkSize: 8 });
  models = MODELS.map(([api, provider, id]) => server.model(api, { provider, id }));
});
afterAll(() => server.close());

const connection = { apiKey: "made-up-key", maxRetries: 0 };

async function respond(author, { reply: { content, stopReason }, abortAfter }) {
  const signature = signatureOf(author);
  const signed = (block) => ({ ...block, thinkingSignature: signature, thoughtSignature: signature });
  reply = { content: content.map(signed), stopReason };
  const controller = new AbortController();
  const response = stream(models[author], { messages: [user("Hi")] }, { ...connection, signal: controller.signal });
  let seen = 0;
  await lastValueFrom(response.pipe(tap(() => seen++ === abortAfter && controller.abort())));
  return response.result();
}

/** Each result carries a mark that says whether it must reach the next model. */
async function converse(source, steps) {
  const messages = [user("Hi")];
  for (const [turn, step] of steps.entries()) {
    const response = await respond(step.otherAuthor ?? source, step);
    const after = toolCallsOf(response).flatMap(({ id, name }, i) => {
      const { copies, content, isError } = step.results[i];
      const mark = text(`${hasFailed(response) ? "Void" : "Kept"}${turn}x${i}`);
      return Array(copies).fill(result(id, "", { toolName: name, content: [mark, ...content], isError }));
    });
    if (step.interjection !== undefined) after.push(user(step.interjection));
    messages.push(response, ...(step.isReversed ? after.reverse() : after));
  }
  return messages;
}

const marksIn = (string) => string.match(/(Kept|Void)\dx\d/g) ?? [];

describe("a conversation that moves between providers", () => {
  it.each(MODELS.map((model, index) => [model.join(" "), index]))("goes from %s to every model", async (_, source) => {
    let resultsSent = 0;
    const property = fc.asyncProperty(scenario, async ({ steps, dropFirst, ending, tools, options }) => {
      const whole = await converse(source, steps);
      const messages = [...whole.slice(dropFirst), ...(ending || dropFirst ? [user("Go on")] : [])];
      const before = JSON.stringify(messages);
      const isKept = (mark) => mark.startsWith("Kept") && !(dropFirst === 2 && mark.startsWith("Kept0"));
      const kept = [...new Set(marksIn(messages.map(textOf).join()))].filter(isKept).sort();
      reply = "Fine";
      for (const [target, model] of models.entries()) {
        const answer = await stream(model, { messages, tools }, { ...connection, ...options }).result();
        const { bodyText } = server.requests.at(-1);
        expect({
          to: model.id,
          error: answer.errorMessage,
          results: marksIn(bodyText).sort(),
          foreignSignatures: bodyText.replaceAll(signatureOf(target), "").match(/SignedBy\d/g),
        }).toEqual({ to: model.id, error: undefined, results: kept, foreignSignatures: null });
      }
      expect(JSON.stringify(messages)).toBe(before);
      resultsSent += kept.length;
    });
    await fc.assert(property, { seed: source, numRuns: Number(process.env.HISTORY_RUNS ?? 12) });
    expect(resultsSent).toBeGreaterThan(0);
  });
});
