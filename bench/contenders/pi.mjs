import { checked, readEvent, toAgentTools, toMessages, withPrices } from "./piShapes.mjs";

const env = { AWS_BEDROCK_SKIP_AUTH: "1", AWS_BEDROCK_FORCE_HTTP1: "1", AWS_REGION: "us-east-1" };

export async function connect(bare, apiKey) {
  const model = withPrices(bare);
  const { stream } = await import(`@earendil-works/pi-ai/api/${model.api}`);
  return {
    async ask(request) {
      const answer = { text: "", streamed: 0 };
      const system = { role: "system", content: "", toolsAdded: request.tools, timestamp: 0 };
      const messages = [system, ...toMessages(request.messages, model)];
      for await (const event of stream(model, { messages }, { apiKey, env, maxRetries: 0 }))
        readEvent(event, answer, request);
      return checked(answer);
    },
    async runAgent(tools, execute) {
      const { agentLoop } = await import("@earendil-works/pi-agent-core");
      const prompts = toMessages([{ role: "user", text: "Go" }], model);
      const config = { model, apiKey, convertToLlm: (messages) => messages };
      const run = agentLoop(prompts, { messages: [], tools: toAgentTools(tools, execute) }, config, undefined, stream);
      for await (const event of run) if (event.type === "agent_end") return event.messages.at(-1).content[0].text;
    },
  };
}
