// Bodies are captured on the wire and written out as literals, so that tsc also reports fields that a vendor lacks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { stream } from "rx-assistant";
import { thinking, toolCall } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import ts from "typescript";

const PRELUDE = `
import type Anthropic from "@anthropic-ai/sdk";
import type { ConverseStreamRequest } from "@aws-sdk/client-bedrock-runtime";
import type { Content, GenerateContentConfig, GenerationConfig } from "@google/genai";
import type OpenAI from "openai";

// On the wire, an enum is its string and bytes are base64.
type Wire<T> = T extends Uint8Array ? string
  : T extends string ? \`\${T}\`
  : T extends (infer Item)[] ? Wire<Item>[]
  : T extends object ? { [K in keyof T]: Wire<T[K]> }
  : T;
type Messages = Anthropic.MessageCreateParamsStreaming;
// The SDK has dropped temperature, which only models before Claude 4.7 take.
type OlderMessages = Messages & { temperature?: number };
type BetaMessages = Anthropic.Beta.Messages.MessageCreateParamsStreaming;
type Responses = OpenAI.Responses.ResponseCreateParamsStreaming;
type Completions = OpenAI.ChatCompletionCreateParamsStreaming;
type Converse = Wire<Omit<ConverseStreamRequest, "modelId">>;
// Google's SDK has no type for the body, only for each of its fields.
type Gemini = Wire<Pick<GenerateContentConfig, "tools" | "toolConfig"> & {
  contents: Content[];
  systemInstruction?: Content;
  generationConfig?: GenerationConfig;
}>;
`;

const MODELS = [
  ["OlderMessages", "anthropic-messages", "anthropic", "claude-sonnet-4-5"],
  ["Messages", "anthropic-messages", "anthropic", "claude-opus-4-7"],
  ["BetaMessages", "anthropic-messages", "anthropic", "claude-opus-5-5"],
  ["Responses", "openai-responses", "openai", "gpt-5.2"],
  ["Completions", "openai-completions", "openai", "gpt-5.2"],
  ["Gemini", "google-generative-ai", "google", "gemini-2.5-flash"],
  ["Gemini", "google-generative-ai", "google", "gemini-3-pro-preview"],
  ["Converse", "bedrock-converse-stream", "amazon-bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"],
  ["Converse", "bedrock-converse-stream", "amazon-bedrock", "amazon.nova-pro-v1:0"],
];

const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const OPTIONS = [
  { temperature: 0.5, maxTokens: 100, toolChoice: "required", cacheRetention: "none" },
  { reasoning: "high", toolChoice: "auto", cacheRetention: "long", sessionId: "s" },
  { reasoning: "off", toolChoice: { type: "tool", name: "weather" } },
  { reasoning: "max", toolChoice: "none", responseFormat: { schema, name: "place", description: "A place" } },
];

const text = (text) => ({ type: "text", text });
const image = { type: "image", data: "aGk=", mimeType: "image/png" };

/** For each model, the bodies of a first request and of the follow-ups to its own answer. */
async function captureBodies() {
  const answer = ["Looking.", toolCall("weather", { city: "Oslo" }), toolCall("weather")];
  // OpenAI's own Chat Completions has no reasoning to send back.
  const responses = ({ api }) => (api === "openai-completions" ? answer : [thinking("Two."), ...answer]);
  const server = await startLoopback({ responses });
  const bodies = [];
  try {
    for (const [type, api, provider, id] of MODELS) {
      const ask = async (messages, options) => {
        const context = {
          systemPrompt: "Be brief.",
          messages: [{ role: "user", content: [text("Weather?"), image] }, ...messages],
          tools: [{ name: "weather", description: "The weather", parameters: schema }],
        };
        const model = server.model(api, { provider, id, reasoning: true });
        const message = await stream(model, context, { apiKey: "made-up-key", maxRetries: 0, ...options }).result();
        assert.equal(message.errorMessage, undefined);
        bodies.push({ type, body: server.requests.at(-1).body });
        return message;
      };
      const message = await ask([]);
      const call = message.content.find((block) => block.type === "toolCall");
      const result = { role: "toolResult", toolCallId: call.id, toolName: call.name, content: [text("Rain"), image] };
      for (const options of OPTIONS) await ask([message, result, { role: "user", content: "And?" }], options);
    }
  } finally {
    await server.close();
  }
  return bodies;
}

/** The compiler's complaints about each body. */
function typeErrorsOf(bodies) {
  const path = fileURLToPath(new URL("bodies.ts", import.meta.url));
  const lines = bodies.map(({ type, body }, index) => `export const body${index}: ${type} = ${JSON.stringify(body)};`);
  const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: [], noEmit: true };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? lines.join("\n") + PRELUDE : ts.sys.readFile(name));
  const program = ts.createProgram([path], options, host);
  const file = program.getSourceFile(path);
  const errors = bodies.map(() => []);
  for (const { start, messageText } of program.getSemanticDiagnostics(file)) {
    const message = ts.flattenDiagnosticMessageText(messageText, "\n");
    const ofBody = errors[file.getLineAndCharacterOfPosition(start).line];
    assert.ok(ofBody, message);
    ofBody.push(message);
  }
  return errors;
}

const bodies = await captureBodies();
// The controls differ from real bodies deep inside, where a type that had decayed to `any` would let them pass.
const controls = bodies.flatMap(({ type, body }) =>
  [
    ['"role":"user"', '"role":7'],
    ['"text":"Weather?"', '"text":"Weather?","invented":true'],
  ].map(([from, to]) => ({ type, body: JSON.parse(JSON.stringify(body).replace(from, to)) })),
);
const errors = typeErrorsOf([...bodies, ...controls]);

for (const type of new Set(MODELS.map(([type]) => type))) {
  test(`our bodies are ${type} requests, by the vendor's types`, () => {
    assert.deepEqual(
      bodies.flatMap((body, index) => (body.type === type ? errors[index] : [])),
      [],
    );
  });

  test(`a wrong or an invented field is not a ${type} request`, () => {
    const passed = controls.filter((body, index) => body.type === type && errors[bodies.length + index].length === 0);
    assert.deepEqual(passed, []);
  });
}
