import { createSession, textOf } from "rx-assistant";
import { LLAMA_START_MS, startLlama } from "../support/llama.js";

let llama;
beforeAll(async () => (llama = await startLlama()), LLAMA_START_MS);
afterAll(() => llama?.stop());

/** The server has room for 8,192 tokens, and each of these characters is one. */
async function chat(model, prompts) {
  const session = createSession({ model, apiKey: "made-up-key" });
  const events = [];
  session.events$.subscribe((event) => events.push(event));
  for (const length of prompts)
    expect(textOf(await session.prompt(`${"x".repeat(length)} hi`))).toBe("Hello, world 世界🎉");
  await session.close();
  return {
    overflows: events.filter(
      ({ type, message }) => type === "message_end" && message.failure?.kind === "context_overflow",
    ),
    compactions: events.filter(({ type }) => type === "compaction_end"),
  };
}

describe("a session on llama.cpp", () => {
  it.each(["anthropic-messages", "openai-responses", "openai-completions"])(
    "overflows on %s, compacts and carries on",
    async (api) => {
      // The first prompt fits, but a request to summarise it whole does not.
      const { overflows, compactions } = await chat(llama.model(api), [7900, 1000, 10]);
      expect(overflows).toHaveLength(1);
      expect(compactions).toMatchObject([
        { reason: "overflow", willRetry: true, result: { summary: "Hello, world 世界🎉" } },
      ]);
    },
    300_000,
  );

  it("compacts before it overflows when it knows the window", async () => {
    const model = { ...llama.model("openai-completions"), contextWindow: 8192 };
    const { overflows, compactions } = await chat(model, [3000, 3000, 3000]);
    expect(overflows).toEqual([]);
    expect(compactions).toMatchObject([{ reason: "threshold", result: expect.anything() }]);
  }, 300_000);
});
