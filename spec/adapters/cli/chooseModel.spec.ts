import { chooseModel, findModel, keyFor, requireKey } from "../../../adapters/cli/chooseModel.js";
import { parseFlags } from "../../../adapters/cli/flags.js";

beforeEach(() => jest.replaceProperty(process, "env", { RX_ASSISTANT_API_KEY: "made-up" }));
afterEach(() => jest.restoreAllMocks());

describe("chooseModel", () => {
  it("picks no model unasked", async () => {
    await expect(chooseModel(parseFlags(["--provider", "openai"]))).rejects.toThrow("give --model ID");
  });

  it("lists the providers in place of one that it does not know", async () => {
    await expect(chooseModel(parseFlags(["--provider=opnai", "--model=m"]))).rejects.toThrow(/openai.*--base-url/);
  });

  it("names the variable of a missing key", async () => {
    const flags = parseFlags(["--provider", "anthropic", "--model", "claude-sonnet-4-5"]);
    const model = await chooseModel(flags);
    expect(() => requireKey(flags, model)).toThrow("set ANTHROPIC_API_KEY");
    process.env.ANTHROPIC_API_KEY = "made-up";
    expect(() => requireKey(flags, model)).not.toThrow();
  });

  it("keeps an address and its key to the provider that they were given with", async () => {
    const flags = parseFlags(["--provider", "openai", "--base-url", "http://127.0.0.1:1/v1"]);
    expect((await findModel(flags, "openai", "other")).baseUrl).toBe("http://127.0.0.1:1/v1");
    expect((await findModel(flags, "ollama", "other")).baseUrl).toBe("http://127.0.0.1:11434/v1");
    expect([keyFor(flags, "openai"), keyFor(flags, "ollama")]).toEqual(["made-up", undefined]);
  });
});
