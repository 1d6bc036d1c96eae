import type { TokenCounts } from "../../lib/messages.js";
import { countIn, detailsIn } from "../provider/fields.js";

/**
 * The counts in either API's `usage`, under any of the names that servers give them. Unreported ones are `undefined`.
 *
 * @param hidesReasoning Whether reasoning tokens are counted in the total and nowhere else.
 */
export function readUsage(value: unknown, hidesReasoning = false): Partial<TokenCounts> {
  const usage = detailsIn(value);
  const prompt = countIn(usage.prompt_tokens) ?? countIn(usage.input_tokens);
  const completion = countIn(usage.completion_tokens) ?? countIn(usage.output_tokens);
  // Some servers fill the field with zeros on the chunks that have nothing to report.
  if (!prompt && !completion) return {};

  const promptDetails = detailsIn(
    usage.prompt_tokens_details ?? usage.input_tokens_details ?? usage.prompt_token_details,
  );
  const cacheRead =
    countIn(promptDetails.cached_tokens) ||
    countIn(usage.prompt_cache_hit_tokens) ||
    countIn(usage.cached_tokens) ||
    countIn(usage.num_cached_tokens) ||
    countIn(usage.cache_read_input_tokens) ||
    0;
  const cacheWrite =
    countIn(promptDetails.cache_write_tokens) ||
    countIn(promptDetails.cache_creation_input_tokens) ||
    countIn(usage.cache_creation_input_tokens) ||
    0;
  const cached = cacheRead + cacheWrite;

  const completionDetails = detailsIn(usage.completion_tokens_details ?? usage.output_tokens_details);
  const uncounted = (countIn(usage.total_tokens) ?? 0) - (prompt ?? 0) - (completion ?? 0);
  const reasoning =
    countIn(completionDetails.reasoning_tokens) ??
    countIn(usage.reasoning_tokens) ??
    (hidesReasoning && uncounted > 0 ? uncounted : undefined);

  return {
    // A prompt count below the cached count cannot have included it.
    ...(prompt !== undefined && { input: prompt >= cached ? prompt - cached : prompt, cacheRead, cacheWrite }),
    // xAI leaves reasoning out of the completion count, which shows in the total.
    output: uncounted === reasoning ? (completion ?? 0) + reasoning : completion,
    reasoning,
  };
}
