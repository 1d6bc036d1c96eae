import type { Message } from "../../lib/messages.js";
import type { StreamOptions, ToolChoice } from "../../lib/request.js";
import { toInputSchema, toOutputSchema } from "../anthropic/schemas.js";
import { isBlank } from "../history/repairContent.js";
import { repairHistory } from "../history/repairHistory.js";
import type { ProviderCall, ProviderRequest } from "../provider/ProviderAdapter.js";
import { modelSettings } from "./modelSettings.js";
import { historyRules, toTurns } from "./toTurns.js";
import { traitsOf, type Traits } from "./traits.js";
import type { ContentBlock, Turn } from "./wire.js";

/** The request for https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ConverseStream.html */
export function buildRequest(call: ProviderCall): ProviderRequest {
  const { model, options, systemPrompt, responseFormat } = call;
  const traits = traitsOf(model);
  const history = repairHistory(call.messages, model, historyRules(traits));
  const toolConfig = toToolConfig(call, history);
  const system = isBlank(systemPrompt) ? undefined : [{ text: systemPrompt }];
  const messages = toTurns(history, traits, toolConfig !== undefined);
  addCachePoints(system ?? toolConfig?.tools, messages, options.cacheRetention, traits);
  return {
    path: `/model/${encodeURIComponent(model.id)}/converse-stream`,
    body: {
      system,
      messages,
      toolConfig,
      outputConfig: responseFormat && { textFormat: toTextFormat(responseFormat) },
      ...modelSettings(call, history, traits),
    },
  };
}

function toToolConfig(
  { tools, options: { toolChoice } }: ProviderCall,
  history: readonly Message[],
): { tools: object[]; toolChoice?: object } | undefined {
  // Converse has no such choice, so the tools are withheld.
  if (toolChoice === "none") return undefined;
  const specs = tools.map(({ name, description, parameters }) => ({
    toolSpec: { name, description: description || undefined, inputSchema: { json: toInputSchema(parameters) } },
  }));
  if (specs.length > 0) return { tools: specs, toolChoice: toToolChoice(toolChoice) };
  const systemTools = Array.from(serverToolsUsed(history), (name) => ({ systemTool: { name } }));
  return systemTools.length > 0 ? { tools: systemTools } : undefined;
}

/** `auto` is the default, and is left unsaid because many models refuse the field. */
function toToolChoice(choice: ToolChoice | undefined): object | undefined {
  if (typeof choice === "object") return { tool: { name: choice.name } };
  return choice === "required" ? { any: {} } : undefined;
}

/** Their blocks can go back only in a request that has a `toolConfig`. */
function serverToolsUsed(history: readonly Message[]): Set<string> {
  const blocks = history.flatMap((message) => (message.role === "assistant" && message.providerBlocks) || []);
  return new Set(blocks.flatMap(({ data }) => (data as ContentBlock).toolUse?.name ?? []));
}

function toTextFormat({ schema, name = "response", description }: NonNullable<ProviderCall["responseFormat"]>): object {
  const jsonSchema = { schema: JSON.stringify(toOutputSchema(schema)), name, description };
  return { type: "json_schema", structure: { jsonSchema } };
}

/** After the preamble and the last two user turns, the earlier of which is where the previous request's cache ends. */
function addCachePoints(
  preamble: object[] | undefined,
  turns: readonly Turn[],
  retention: StreamOptions["cacheRetention"],
  traits: Traits,
): void {
  if (retention === "none" || !traits.takesCachePoints) return;
  const point = {
    cachePoint: { type: "default", ttl: retention === "long" && traits.cachesForAnHour ? "1h" : undefined },
  };
  preamble?.push(point);
  for (const { role, content } of turns.slice(-4)) if (role === "user") content.push(point);
}
