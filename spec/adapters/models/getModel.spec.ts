import { getModel, getProviders } from "../../../adapters/models/index.js";
import { isVendorUrl } from "../../../adapters/provider/keyVariables.js";

describe("getModel", () => {
  beforeEach(() => jest.replaceProperty(process, "env", {}));
  afterEach(() => jest.restoreAllMocks());

  it("fills in the address, context window and prices, with their tiers", () => {
    expect(getModel("anthropic", "claude-sonnet-4-5")).toEqual({
      id: "claude-sonnet-4-5",
      name: "Claude Sonnet 4.5",
      api: "anthropic-messages",
      provider: "anthropic",
      baseUrl: "https://api.anthropic.com",
      contextWindow: 200_000,
      cost: {
        ...{ input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
        tiers: [{ inputTokensAbove: 200_000, input: 6, output: 22.5, cacheRead: 0.6, cacheWrite: 7.5 }],
      },
    });
  });

  it("prices cached tokens as input where the provider has no other price", () => {
    expect(getModel("openai", "gpt-4o").cost).toEqual({ input: 2.5, output: 10, cacheRead: 1.25, cacheWrite: 2.5 });
  });

  it.each([
    ["anthropic", "claude-sonnet-4-5-20250929"],
    ["openai", "gpt-5-2025-08-07"],
    ["google", "gemini-2.5-pro-preview-06-05"],
    ["google-vertex", "gemini-2.0-flash-001"],
    ["amazon-bedrock", "eu.anthropic.claude-sonnet-4-5-20250929-v1:0"],
    ["amazon-bedrock", "us.amazon.nova-pro-v1:0"],
    ["openrouter", "anthropic/claude-sonnet-4.5"],
    ["deepseek", "deepseek-chat"],
    ["groq", "llama-3.3-70b-versatile"],
    ["xai", "grok-4"],
    ["mistral", "magistral-medium-2509"],
    ["cerebras", "gpt-oss-120b"],
    ["together", "mistralai/Mixtral-8x7B-Instruct-v0.1"],
  ])("prices %s's %s", (provider, id) => {
    expect(getModel(provider, id).cost.output).toBeGreaterThan(0);
  });

  it.each([
    ["anthropic", "no-such-model"],
    ["anthropic", "claude-sonnet-4-55"],
    ["anthropic", "claude-haiku-4-5-turbo"],
    ["google", "gemini-2.5-pro-max"],
    ["openai", "gpt-5-nano-2"],
    ["amazon-bedrock", "amazon.nova-pro-ultra-v1:0"],
    ["deepseek", "deepseek-chat-v9"],
    ["groq", "gpt-4o"],
    ["ollama", "deepseek-r1"],
    ["llama.cpp", "gpt-4o"],
  ])("invents nothing for %s's %s", (provider, id) => {
    expect(Object.keys(getModel(provider, id))).toEqual(["id", "api", "provider", "baseUrl"]);
  });

  it("puts the caller's fields over its own", () => {
    const overrides = { api: "openai-completions", baseUrl: "http://127.0.0.1:1/v1", contextWindow: 9 };
    expect(getModel("openai", "gpt-4o", overrides)).toMatchObject(overrides);
  });

  it("reads Bedrock's region and Azure's address from the environment", () => {
    expect(() => getModel("azure", "gpt-4o")).toThrow(/AZURE_OPENAI_BASE_URL/);
    Object.assign(process.env, { AWS_REGION: "eu-west-1", AZURE_OPENAI_BASE_URL: "https://example.com/openai/v1" });
    expect(getModel("amazon-bedrock", "m").baseUrl).toBe("https://bedrock-runtime.eu-west-1.amazonaws.com");
    expect(getModel("azure", "gpt-4o")).toMatchObject({
      baseUrl: "https://example.com/openai/v1",
      cost: { input: 2.5 },
    });
  });

  it("names the mistake in a provider or an id", () => {
    expect(() => getModel("antropic", "m")).toThrow(/Unknown provider "antropic".*anthropic, openai/);
    expect(() => getModel("constructor", "m")).toThrow(/Unknown provider/);
    expect(() => getModel("openai", "")).toThrow(/model id/);
  });

  it("sends each key to its own vendor's domain, and has none for local servers", () => {
    for (const { id, baseUrl, keyVariable } of getProviders().filter(({ baseUrl }) => baseUrl)) {
      const url = new URL(baseUrl);
      expect([id, keyVariable ? isVendorUrl(id, url) : url.hostname === "127.0.0.1"]).toEqual([id, true]);
    }
  });
});
