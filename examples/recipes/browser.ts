import { agentLoop, defineTool, textOf, throttleRender, toState, type Model } from "rx-assistant";

const setColour = defineTool({
  name: "set_colour",
  description: "Sets the colour of the page.",
  parameters: {
    type: "object",
    properties: { colour: { type: "string", pattern: "^#[0-9a-f]{6}$" } },
    required: ["colour"],
  },
  execute(_id, { colour }: { colour: string }) {
    document.body.style.background = colour;
    return `The page is now ${colour}.`;
  },
});

/**
 * Runs an agent in the page, with no server of your own between it and the provider.
 * The page's user can read the key, so it must be their own.
 */
export function ask(prompt: string, output: HTMLElement, model: Model, apiKey: string): Promise<void> {
  const run = agentLoop(prompt, { messages: [], tools: [setColour] }, { model, apiKey, maxTurns: 5 });
  return run.pipe(throttleRender(), toState()).forEach(({ messages, streamingMessage, errorMessage }) => {
    const answer = streamingMessage ?? messages.findLast((message) => message.role === "assistant");
    output.textContent = errorMessage ?? (answer ? textOf(answer) : "");
  });
}
