import { concatMap, of, timer, map } from "rxjs";
import { defineTool } from "../../operators/defineTool.js";
import { startLoopback } from "../loopback/startLoopback.js";
import { thinking, toolCall } from "../testing/script.js";
import { UsageError } from "./errors.js";
import { HELP, parseFlags, type Flags } from "./flags.js";
import type { Host } from "./Host.js";
import { sessionOptionsOf } from "./openSession.js";
import { answerOnce } from "./runCommand.js";
import { runProcess } from "./runProcess.js";

const PROMPT = "Do I need an umbrella in Kyoto today?";

const weather = defineTool({
  name: "weather",
  description: "Today's forecast for a city. The figures are made up, for a demonstration.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  execute: (_id, { city }) =>
    of("Finding the city…", "Reading the forecast…", `${city}: 14 °C, rain from 15:00 (80%)`).pipe(
      concatMap((text) => timer(250).pipe(map(() => text))),
    ),
});

const SCRIPT = [
  [
    thinking("That depends on today's forecast, and there is a tool for it."),
    "I'll check the forecast.",
    toolCall("weather", { city: "Kyoto" }),
  ],
  "Yes, take one ☔ Kyoto (京都) is dry and 14 °C this morning, but there is an 80% chance of rain from three o'clock.",
];

void runProcess(async (host) => {
  const flags = parseFlags(process.argv.slice(2));
  if (flags.help) return void host.stdout.write(HELP);
  if (flags.mode === "rpc") throw new UsageError("The demo answers once. For RPC, run rx-assistant itself.");
  if (flags.provider || flags.model || flags.baseUrl) return demonstrate(flags, host, "");

  const server = await startLoopback({ responses: SCRIPT, intervalMs: 20 });
  // A proxy may refuse to call back into this machine.
  const { no_proxy, NO_PROXY } = process.env;
  process.env.no_proxy = `${no_proxy ?? NO_PROXY ?? ""},${new URL(server.url).host}`;
  const { api = "anthropic-messages" } = flags;
  const { id, baseUrl } = server.model(api);
  const framing = api === "bedrock-converse-stream" ? "event-stream frames" : "SSE";
  const notice = `Scripted replies from a bundled loopback server, speaking real ${framing} (${api}).
No key is used. For a real model: npm start -- --provider NAME --model ID, or --base-url URL\n`;
  try {
    await demonstrate({ ...flags, model: id, api, baseUrl, prompt: "" }, host, notice);
  } finally {
    await server.close();
  }
});

async function demonstrate(flags: Flags, host: Host, notice: string): Promise<void> {
  const options = await sessionOptionsOf(flags, host);
  const layers = "provider stream → toAgentEvents → toSessionEvents → throttleRender → terminal";
  if (!flags.mode) host.stdout.write(`${layers}\n${notice}\n`);
  await answerOnce(flags, host, { ...options, tools: [weather, ...options.tools!] }, flags.prompt || PROMPT);
}
