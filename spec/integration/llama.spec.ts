import { setTimeout as sleep } from "node:timers/promises";
import { agentLoop, defineTool, ofType, stream, textOf, throttleRender } from "rx-assistant";
import { toAgentEvents, toSessionEvents, toTextDeltas } from "rx-assistant";
import { firstValueFrom, lastValueFrom, toArray } from "rxjs";
import { LLAMA_START_MS, startLlama } from "../support/llama.js";
import { KEY, lawfulResult } from "../support/serving.js";
import { describeWithShared } from "../support/shared.js";

describeWithShared("a real llama.cpp server", () => {
  let llama;
  beforeAll(async () => (llama = await startLlama()), LLAMA_START_MS);
  afterAll(() => llama?.stop());

  describe.each(["anthropic-messages", "openai-responses", "openai-completions"])("%s", (api) => {
    const ask = (content, options) =>
      stream(llama.model(api), { messages: [{ role: "user", content }] }, { apiKey: KEY, ...options });

    it("streams text through the three layers", async () => {
      const answer = ask("hi");
      const layers = answer.pipe(toAgentEvents(), toSessionEvents(), throttleRender(), toTextDeltas(), toArray());
      expect((await lastValueFrom(layers)).join("")).toBe("Hello, world 世界🎉");
      expect(await lawfulResult(answer)).toMatchObject({ stopReason: "stop", usage: { output: 14 } });
    });

    it("streams reasoning", async () => {
      const { content } = await lawfulResult(ask("think"));
      expect(content).toMatchObject([{ thinking: "Let me see." }, { text: "Hello, world 世界🎉" }]);
    });

    it("completes a tool round trip", async () => {
      const execute = jest.fn(() => ({ content: [{ type: "text", text: "sunny" }] }));
      const parameters = {
        type: "object",
        properties: { city: { type: "string", enum: ["Oslo"] } },
        required: ["city"],
      };
      const tools = [defineTool({ name: "weather", description: "The weather", parameters, execute })];
      const run = agentLoop("call", { messages: [], tools }, { model: llama.model(api), apiKey: KEY });
      const { messages } = await lastValueFrom(run.pipe(ofType("agent_end")));

      expect(execute.mock.calls.map(([, args]) => args)).toEqual([{ city: "Oslo" }]);
      expect(textOf(messages.at(-1))).toBe("Got the result.");
    });

    it("reports a length stop", async () => {
      const message = await lawfulResult(ask("forever", { maxTokens: 20 }));
      expect([message.stopReason, textOf(message)]).toEqual(["length", "tick tock ".repeat(10)]);
    });

    it("gives a context overflow as a value", async () => {
      const { failure, errorMessage } = await lawfulResult(ask("x".repeat(9000)));
      expect(failure).toEqual({ kind: "context_overflow", retryable: false, status: 400 });
      expect(errorMessage).toContain("exceeds the available context size");
    });

    it("frees the server's slot when unsubscribed", async () => {
      await firstValueFrom(ask("forever", { maxTokens: 8000 }).pipe(toTextDeltas()));
      let slot;
      do {
        await sleep(50);
        [slot] = await (await fetch(`${llama.origin}/slots`)).json();
      } while (slot.is_processing);
      expect(slot.next_token[0].n_decoded).toBeLessThan(4000);
    });
  });
});
