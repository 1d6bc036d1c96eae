import { isJsonObject } from "../../lib/json.js";
import type { TokenCounts } from "../../lib/messages.js";

/**
 * The counts in either API's `usage`, under any of the names that servers give them. Unreported ones are `undefined`.
 *
 * @param hidesReasoning Whether reasoning tokens are counted in the total and nowhere else.
 */
export function readUsage(usage: unknown, hidesReasoning = false): Partial<TokenCounts> {
  if (!isJsonObject(usage)) return {};
  const prompt = count(usage, "prompt_tokens") ?? count(usage, "input_tokens");
  const completion = count(usage, "completion_tokens") ?? count(usage, "output_tokens");
  // Some servers fill the field with zeros on the chunks that have nothing to report.
  if (!prompt && !completion) return {};

  const promptDetails = usage.prompt_tokens_details ?? usage.input_tokens_details ?? usage.prompt_token_details;
  const cacheRead =
    count(promptDetails, "cached_tokens") ||
    count(usage, "prompt_cache_hit_tokens") ||
    count(usage, "cached_tokens") ||
    count(usage, "num_cached_tokens") ||
    count(usage, "cache_read_input_tokens") ||
    0;
  const cacheWrite =
    count(promptDetails, "cache_write_tokens") ||
    count(promptDetails, "cache_creation_input_tokens") ||
    count(usage, "cache_creation_input_tokens") ||
    0;
  const cached = cacheRead + cacheWrite;

  const completionDetails = usage.completion_tokens_details ?? usage.output_tokens_details;
  const uncounted = (count(usage, "total_tokens") ?? 0) - (prompt ?? 0) - (completion ?? 0);
  const reasoning =
    count(completionDetails, "reasoning_tokens") ??
    count(usage, "reasoning_tokens") ??
    (hidesReasoning && uncounted > 0 ? uncounted : undefined);

  return {
    // A prompt count below the cached count cannot have included it.
    ...(prompt !== undefined && { input: prompt >= cached ? prompt - cached : prompt, cacheRead, cacheWrite }),
    // xAI leaves reasoning out of the completion count, which shows in the total.
    output: uncounted === reasoning ? (completion ?? 0) + reasoning : completion,
    reasoning,
  };
}

function count(holder: unknown, field: string): number | undefined {
  const value = isJsonObject(holder) ? holder[field] : undefined;
  return Number.isFinite(value) && (value as number) >= 0 ? (value as number) : undefined;
}
