import { streamGoogle } from "../../../adapters/google/index.js";
import { hello, replay } from "../../support/replay.js";

const api = "google-generative-ai";
const send = async (id, options = {}) =>
  (await replay(streamGoogle, api, "Hi", { ...options, model: { id, ...options.model } })).request;
const contentsOf = async (id, messages, model) =>
  (await send(id, { model, context: { messages: [...hello.messages, ...messages] } })).body.contents.slice(1);

const by = (model, content, fields) => ({
  role: "assistant",
  api,
  provider: "loopback",
  model,
  content,
  stopReason: "stop",
  ...fields,
});
const call = (id, fields) => ({ type: "toolCall", id, name: "look", arguments: {}, ...fields });
const result = (toolCallId, content, isError = false) => ({
  role: "toolResult",
  toolCallId,
  toolName: "look",
  content,
  isError,
});
const image = { type: "image", mimeType: "image/png", data: "AAAA" };
const imagePart = { inlineData: { mimeType: "image/png", data: "AAAA" } };

describe("Gemini requests", () => {
  it.each(["gemini-2.5-pro", "models/gemini-2.5-pro"])("are posted to the resource of %s", async (id) => {
    expect((await send(id)).path).toMatch(/(?<!models)\/models\/gemini-2.5-pro:streamGenerateContent\?alt=sse$/);
  });

  it("carry the prompt, images, tools and settings", async () => {
    const parameters = { type: "object", properties: { const: { const: "a" } }, default: { const: 1 } };
    const { body } = await send("gemini-3-flash", {
      context: {
        systemPrompt: "Be brief.",
        messages: [{ role: "user", content: [image] }],
        tools: [{ name: "look", description: "Looks.", parameters }],
      },
      maxTokens: 9,
      temperature: 0,
      toolChoice: { type: "tool", name: "look" },
      responseFormat: { schema: parameters },
    });
    const responseJsonSchema = { ...parameters, properties: { const: { const: "a", enum: ["a"] } } };
    expect(body).toEqual({
      systemInstruction: { parts: [{ text: "Be brief." }] },
      contents: [{ role: "user", parts: [imagePart] }],
      tools: [{ functionDeclarations: [{ name: "look", description: "Looks.", parametersJsonSchema: parameters }] }],
      toolConfig: { functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["look"] } },
      generationConfig: {
        maxOutputTokens: 9,
        temperature: 0,
        responseMimeType: "application/json",
        responseJsonSchema,
      },
    });
    expect(parameters.properties.const).toEqual({ const: "a" });
  });

  it.each([
    ["gemini-2.0-flash", "high", undefined],
    ["gemini-2.5-flash", undefined, undefined],
    ["gemini-2.5-flash", "off", { thinkingBudget: 0 }],
    ["gemini-2.5-flash", "max", { includeThoughts: true, thinkingBudget: 24576 }],
    ["gemini-2.5-pro", "off", { thinkingBudget: 128 }],
    ["gemini-3-flash-preview", "off", { thinkingLevel: "MINIMAL" }],
    ["gemini-3-pro-preview", "medium", { includeThoughts: true, thinkingLevel: "HIGH" }],
    ["gemini-3.1-pro-preview", "minimal", { includeThoughts: true, thinkingLevel: "LOW" }],
    ["gemini-flash-latest", "max", { includeThoughts: true, thinkingLevel: "HIGH" }],
  ])("ask %s for %s reasoning", async (id, reasoning, expected) => {
    expect((await send(id, { reasoning })).body.generationConfig.thinkingConfig).toEqual(expected);
  });

  it.each([
    ["google", "made-up", { "x-goog-api-key": "made-up" }],
    ["google", "ya29.made-up", { authorization: "Bearer ya29.made-up" }],
    ["google-vertex", "made-up", { authorization: "Bearer made-up" }],
    ["google-vertex", "AQ.made-up", { "x-goog-api-key": "AQ.made-up" }],
  ])("to %s send %s in one header", async (provider, key, expected) => {
    const { headers } = await send("gemini-2.5-pro", { model: { provider }, apiKey: async () => key });
    expect({ authorization: headers.authorization, "x-goog-api-key": headers["x-goog-api-key"] }).toEqual(expected);
  });
});

describe("Gemini histories", () => {
  it("return signatures and provider-run parts to their model", async () => {
    const code = { executableCode: { code: "1" }, thoughtSignature: "s2" };
    const content = [
      { type: "thinking", thinking: "hm", thinkingSignature: "s1" },
      call("a", { thoughtSignature: "s3" }),
      { type: "text", text: "", textSignature: "s4" },
    ];
    const providerBlocks = [
      { position: 1, data: code },
      { position: 3, data: { groundingMetadata: {} } },
    ];
    const [turn] = await contentsOf("gemini-3-pro", [by("gemini-3-pro", content, { providerBlocks })]);
    expect(turn.parts).toEqual([
      { text: "hm", thought: true, thoughtSignature: "s1" },
      code,
      { functionCall: { id: "a", name: "look", args: {} }, thoughtSignature: "s3" },
      { text: "", thoughtSignature: "s4" },
    ]);
  });

  it.each([
    ["gemini-3-pro", "skip_thought_signature_validator"],
    ["gemini-2.5-pro", undefined],
  ])("give %s what it needs on the first call that another model made", async (id, signature) => {
    const [turn] = await contentsOf(id, [by("other", [call("a", { thoughtSignature: "foreign" }), call("b")])]);
    expect(turn.parts.map((part) => part.thoughtSignature)).toEqual([signature, undefined]);
  });

  const looked = [
    by("other", [call("a"), call("b")]),
    result("a", [image]),
    result("b", [{ type: "text", text: "No." }], true),
  ];

  it("put parallel results in one turn, with their images for Gemini 3", async () => {
    const [, ...turns] = await contentsOf("gemini-3-pro", looked);
    expect(turns).toMatchObject([
      {
        parts: [
          { functionResponse: { id: "a", parts: [imagePart] } },
          { functionResponse: { id: "b", response: { error: "No." } } },
        ],
      },
    ]);
  });

  it("put the images in a turn of their own for earlier models, and no ids on Vertex", async () => {
    const [, results, images] = await contentsOf("gemini-2.5-pro", looked, { provider: "google-vertex" });
    expect(results.parts.map((part) => Object.keys(part.functionResponse))).toEqual([
      ["name", "response"],
      ["name", "response"],
    ]);
    expect(images.parts).toContainEqual(imagePart);
  });

  it("join neighbouring turns of the model", async () => {
    const turns = await contentsOf("gemini-2.5-pro", [
      by("other", [{ type: "text", text: "a" }]),
      by("other", [call("a")]),
    ]);
    expect(turns.map(({ role }) => role)).toEqual(["model", "user"]);
  });
});
