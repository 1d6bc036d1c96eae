import type { JsonObject } from "../../lib/json.js";
import type { StreamOptions, ToolChoice } from "../../lib/request.js";
import { PLAIN_CALL_IDS } from "../history/HistoryRules.js";
import { isBlank } from "../history/repairContent.js";
import { repairHistory } from "../history/repairHistory.js";
import type { Turn } from "../history/turns.js";
import type { ProviderCall, ProviderRequest } from "../provider/ProviderAdapter.js";
import { traitsOf, type ClaudeTraits } from "./traits.js";
import { planThinking } from "./planThinking.js";
import { toInputSchema, toOutputSchema } from "./schemas.js";
import { waitingContainer } from "./serverTools.js";
import { DROP_STALE_THINKING, mayHaveStaleThinking, THINKING_BINDING_BETA } from "./staleThinking.js";
import { toTurns } from "./toTurns.js";

/** @see https://platform.claude.com/docs/en/api/messages */
export function buildRequest(call: ProviderCall): ProviderRequest {
  const { model, options, systemPrompt, responseFormat } = call;
  const traits = traitsOf(model);
  const history = repairHistory(call.messages, model, {
    callIds: PLAIN_CALL_IDS,
    toolNameLength: 128,
    thinkingNeedsSignature: !traits.allowEmptySignature,
    thinkingNeedsSequel: true,
    startsWithUser: true,
  });
  const { maxTokens, temperature, thinking, effort } = planThinking(call, history, traits);
  const isFirstParty = model.provider === "anthropic";
  const mayBeStale = isFirstParty && mayHaveStaleThinking(history, thinking, traits);
  const format = responseFormat && { type: "json_schema", schema: toOutputSchema(responseFormat.schema) };
  const system = isBlank(systemPrompt) ? undefined : [{ type: "text", text: systemPrompt }];
  const tools = toTools(call, traits);
  const messages = toTurns(history);
  markCache(system ?? tools, messages, options.cacheRetention, traits);

  const headers: Record<string, string> = { "anthropic-version": "2023-06-01" };
  // Without this, Anthropic answers no page's request.
  if (isFirstParty) headers["anthropic-dangerous-direct-browser-access"] = "true";
  if (mayBeStale) headers["anthropic-beta"] = THINKING_BINDING_BETA;
  return {
    path: "/v1/messages",
    headers,
    body: {
      model: model.id,
      max_tokens: maxTokens,
      stream: true,
      system,
      messages,
      tools,
      tool_choice: tools && options.toolChoice && toToolChoice(options.toolChoice),
      temperature,
      thinking: mayBeStale ? { ...DROP_STALE_THINKING, ...thinking } : thinking,
      output_config: effort || format ? { effort, format } : undefined,
      container: waitingContainer(history),
    },
  };
}

function toTools({ tools }: ProviderCall, traits: ClaudeTraits): JsonObject[] | undefined {
  if (tools.length === 0) return undefined;
  return tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: toInputSchema(parameters),
    eager_input_streaming: traits.supportsEagerToolInputStreaming || undefined,
  }));
}

function toToolChoice(choice: ToolChoice): JsonObject {
  if (typeof choice === "object") return { type: "tool", name: choice.name };
  return { type: choice === "required" ? "any" : choice };
}

/**
 * Marks the end of the preamble and of the last two user turns. The earlier turn is where the previous request's cache
 * ends, and the server looks only 20 blocks back from a mark.
 */
function markCache(
  preamble: JsonObject[] | undefined,
  turns: readonly Turn<JsonObject>[],
  retention: StreamOptions["cacheRetention"],
  traits: ClaudeTraits,
): void {
  if (retention === "none") return;
  const ttl = retention === "long" && traits.supportsLongCacheRetention ? "1h" : undefined;
  const userTurns = turns.slice(-4).filter(({ role }) => role === "user");
  for (const blocks of [preamble, ...userTurns.map(({ content }) => content)]) {
    blocks?.push({ ...blocks.pop(), cache_control: { type: "ephemeral", ttl } });
  }
}
