import { streamBedrock } from "../../../adapters/bedrock/index.js";
import { hello, replay } from "../../support/replay.js";

const api = "bedrock-converse-stream";
const CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
const NOVA = "us.amazon.nova-2-lite-v1:0";
const tools = [{ name: "look", description: "", parameters: { type: "object" } }];

const run = (id, options = {}) => replay(streamBedrock, api, "Hi", { ...options, model: { id, ...options.model } });
const bodyOf = async (id, options) => (await run(id, options)).request.body;
const after = (messages, fields) => ({
  cacheRetention: "none",
  context: { messages: [...hello.messages, ...messages], tools, ...fields },
});

const by = (model, content, fields) => ({
  role: "assistant",
  api,
  provider: "loopback",
  model,
  content,
  stopReason: "stop",
  ...fields,
});
const call = (id, args = {}) => ({ type: "toolCall", id, name: "look", arguments: args });
const result = (toolCallId, content, isError = false) => ({
  role: "toolResult",
  toolCallId,
  toolName: "look",
  content,
  isError,
});
const image = { type: "image", mimeType: "image/jpg", data: "AAAA" };
const imageBlock = { image: { format: "jpeg", source: { bytes: "AAAA" } } };
const kindsOf = ({ content }) => content.flatMap(Object.keys);

describe("Bedrock requests", () => {
  it("carry the prompt, tools and settings", async () => {
    const context = { ...hello, systemPrompt: "Be brief.", tools };
    const responseFormat = { name: "answer", schema: { type: "object", properties: {} } };
    const schema = '{"type":"object","properties":{},"additionalProperties":false}';
    expect(
      await bodyOf(NOVA, { context, maxTokens: 9, temperature: 0, toolChoice: "required", responseFormat }),
    ).toEqual({
      system: [{ text: "Be brief." }],
      messages: [{ role: "user", content: [{ text: "Hello" }] }],
      toolConfig: {
        tools: [{ toolSpec: { name: "look", inputSchema: { json: { type: "object" } } } }],
        toolChoice: { any: {} },
      },
      inferenceConfig: { maxTokens: 9, temperature: 0 },
      outputConfig: { textFormat: { type: "json_schema", structure: { jsonSchema: { name: "answer", schema } } } },
    });
  });

  it.each([
    [CLAUDE, "low", { thinking: { type: "enabled", budget_tokens: 2048 } }],
    [
      "global.anthropic.claude-opus-4-6-v1",
      "low",
      { thinking: { type: "adaptive", display: "summarized" }, output_config: { effort: "low" } },
    ],
    [NOVA, "minimal", { reasoningConfig: { type: "enabled", maxReasoningEffort: "low" } }],
    [NOVA, "off", undefined],
    ["openai.gpt-oss-120b-1:0", "max", { reasoning_effort: "high" }],
    ["global.openai.gpt-5.6-sol", "off", { reasoning: { effort: "none" } }],
    ["deepseek.v3.2", "low", { reasoning_effort: "high" }],
    ["meta.llama3-70b", "high", undefined],
  ])("ask %s for %s reasoning", async (id, reasoning, expected) => {
    expect((await bodyOf(id, { reasoning })).additionalModelRequestFields).toEqual(expected);
  });

  it("know the model behind an ARN by its name", async () => {
    const arn = "arn:aws:bedrock:eu-west-1:1:application-inference-profile/x";
    const { request } = await run(arn, { model: { name: "Claude Opus 4.6" }, reasoning: "high" });
    expect(request.path).toBe(`/model/${encodeURIComponent(arn)}/converse-stream`);
    expect(request.body.additionalModelRequestFields.thinking.type).toBe("adaptive");
  });

  it.each([
    [CLAUDE, undefined, { type: "default" }],
    [CLAUDE, "long", { type: "default", ttl: "1h" }],
    [CLAUDE, "none", undefined],
    ["anthropic.claude-sonnet-4-20250514-v1:0", "long", { type: "default" }],
    ["anthropic.claude-3-haiku-20240307-v1:0", "short", undefined],
    ["meta.llama3-70b", "short", undefined],
  ])("mark the cache of %s for retention %s", async (id, cacheRetention, point) => {
    const { system, messages } = await bodyOf(id, { cacheRetention, context: { ...hello, systemPrompt: "Be brief." } });
    expect([system.at(-1).cachePoint, messages[0].content.at(-1).cachePoint]).toEqual([point, point]);
  });

  it("are not sent with an image of a type that Bedrock refuses", async () => {
    const { message, request } = await run(
      CLAUDE,
      after([{ role: "user", content: [{ ...image, mimeType: "image/bmp" }] }]),
    );
    expect(message).toMatchObject({
      failure: { kind: "invalid_request" },
      errorMessage: expect.stringContaining("image/bmp"),
    });
    expect(request).toBeUndefined();
  });
});

describe("Bedrock histories", () => {
  it("return signed and redacted reasoning, but not reasoning that was cut off", async () => {
    const thinking = [{ thinkingSignature: "s" }, { thinkingSignature: "AAAA", redacted: true }, {}].map((fields) => ({
      type: "thinking",
      thinking: "hm",
      ...fields,
    }));
    const { messages } = await bodyOf(CLAUDE, after([by(CLAUDE, [...thinking, call("a", { "": 1, b: [{ "": 2 }] })])]));
    expect(messages[1].content).toEqual([
      { reasoningContent: { reasoningText: { text: "hm", signature: "s" } } },
      { reasoningContent: { redactedContent: "AAAA" } },
      { toolUse: { toolUseId: "a", name: "look", input: { b: [{}] } } },
    ]);
  });

  const looked = [
    by("other", [call("a"), call("b"), call("c")]),
    result("a", [image], true),
    result("b", [image]),
    result("c", []),
    ...hello.messages,
  ];

  it("put all results first in one turn, none of them empty, and an error's image after them", async () => {
    const { messages } = await bodyOf(CLAUDE, after(looked));
    expect(messages[2].content).toEqual([
      { toolResult: { toolUseId: "a", status: "error", content: [{ text: "(See the image.)" }] } },
      { toolResult: { toolUseId: "b", content: [imageBlock] } },
      { toolResult: { toolUseId: "c", content: [{ text: "(No output.)" }] } },
      { text: "From the result of look:" },
      imageBlock,
      { text: "Hello" },
    ]);
  });

  it("give Mistral results alone in their turn, under ids that it takes", async () => {
    const { messages } = await bodyOf("mistral.pixtral-large", after(looked));
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant", "user"]);
    expect(messages[2].content.map(({ toolResult }) => toolResult.toolUseId.length)).toEqual([9, 9, 9]);
  });

  it.each([
    ["offers no tools", after(looked, { tools: [] })],
    ["forbids them", { ...after(looked), toolChoice: "none" }],
  ])("become text when the request %s", async (_, options) => {
    const { messages, toolConfig } = await bodyOf(CLAUDE, options);
    expect(toolConfig).toBeUndefined();
    expect(new Set(messages.flatMap(kindsOf))).toEqual(new Set(["text", "image"]));
  });

  it("return the tools that Bedrock ran to the end, and declare them", async () => {
    const use = (toolUseId) => ({ toolUse: { toolUseId, name: "nova_grounding", type: "server_tool_use", input: {} } });
    const ran = [use("a"), { toolResult: { toolUseId: "a", content: [{ text: "found" }] } }];
    const providerBlocks = [...ran, use("cut")].map((data) => ({ position: 0, data }));
    const history = [by(NOVA, [{ type: "text", text: "a" }], { providerBlocks }), ...hello.messages];
    const { messages, toolConfig } = await bodyOf(NOVA, after(history, { tools: [] }));
    expect(messages[1].content).toEqual([...ran, { text: "a" }]);
    expect(toolConfig).toEqual({ tools: [{ systemTool: { name: "nova_grounding" } }] });
  });
});

describe("Bedrock credentials", () => {
  const awsCredentials = {
    accessKeyId: "GIVENKEYID",
    secretAccessKey: "given-secret",
    sessionToken: "given-session-token\n",
  };
  const headersOf = async (options) => (await run(CLAUDE, { apiKey: undefined, ...options })).request.headers;
  beforeEach(() =>
    jest.replaceProperty(process, "env", {
      AWS_ACCESS_KEY_ID: "ENVKEYID",
      AWS_SECRET_ACCESS_KEY: "env-secret",
      AWS_REGION: "eu-north-1",
    }),
  );
  afterEach(() => jest.restoreAllMocks());

  it("are a bearer token when there is a key", async () => {
    expect((await headersOf({ apiKey: "made-up", awsCredentials })).authorization).toBe("Bearer made-up");
  });

  it("come from the options before the environment", async () => {
    const headers = await headersOf({
      model: { provider: "amazon-bedrock" },
      awsCredentials: async () => awsCredentials,
    });
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=GIVENKEYID\/\d{8}\/eu-north-1\/bedrock\//);
    expect(headers["x-amz-security-token"]).toBe("given-session-token");
  });

  it("come from the environment for Bedrock's provider alone", async () => {
    expect((await headersOf({ model: { provider: "amazon-bedrock" } })).authorization).toContain("ENVKEYID");
    expect((await headersOf()).authorization).toBeUndefined();
  });

  it("stay out of an error that echoes them", async () => {
    const refusal = { status: 403, body: '{"message":"Bad signature for x-amz-security-token:given-session-token"}' };
    const { message } = await replay(streamBedrock, api, refusal, { apiKey: undefined, awsCredentials });
    expect(message).toMatchObject({
      failure: { kind: "auth" },
      errorMessage: expect.stringContaining("Bad signature"),
    });
    expect(JSON.stringify(message)).not.toContain("given-session-token");
  });

  it("are refused before any request when they are incomplete", async () => {
    const { message, request } = await run(CLAUDE, {
      apiKey: undefined,
      awsCredentials: { accessKeyId: "GIVENKEYID" },
    });
    expect([message.failure.kind, request]).toEqual(["auth", undefined]);
  });
});
