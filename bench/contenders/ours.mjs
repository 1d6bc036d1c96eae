import { agentLoop, stream, throttleRender, toAgentEvents, toSessionEvents } from "rx-assistant";
import { checked, readEvent, toAgentTools, toMessages, withPrices } from "./piShapes.mjs";

const subscribe = (events$, next) => new Promise((complete) => events$.subscribe({ next, complete }));

const WAYS = {
  subscribe,
  async iterate(events, next) {
    for await (const event of events) next(event);
  },
  layers: (events$, next) =>
    subscribe(events$.pipe(toAgentEvents(), toSessionEvents(), throttleRender()), (event) => {
      if (event.type === "message_update") next(event.assistantMessageEvent);
    }),
};

export function connect(bare, apiKey, way = "subscribe") {
  const model = withPrices(bare);
  return {
    async ask(request) {
      const answer = { text: "", streamed: 0, mustPreview: way !== "layers" };
      const context = { messages: toMessages(request.messages, model), tools: request.tools };
      await WAYS[way](stream(model, context, { apiKey }), (event) => readEvent(event, answer, request));
      return checked(answer);
    },
    async runAgent(tools, execute) {
      const run$ = agentLoop("Go", { messages: [], tools: toAgentTools(tools, execute) }, { model, apiKey });
      let messages;
      await subscribe(way === "layers" ? run$.pipe(toSessionEvents(), throttleRender()) : run$, (event) => {
        if (event.type === "agent_end") messages = event.messages;
      });
      return messages.at(-1).content[0].text;
    },
  };
}
