import type { TokenCounts, Usage } from "./messages.js";
import type { ModelCost, TokenPrices } from "./model.js";

const ZEROS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** No tokens and no cost. */
export const NO_USAGE: Usage = { ...ZEROS, totalTokens: 0, cost: { ...ZEROS, total: 0 } };

/**
 * Sets the counts that are given, then totals and prices them. It gives `usage` itself if nothing changes.
 * Some providers report usage with every delta, so this is written out field by field.
 */
export function updateUsage(usage: Usage, tokens: Partial<TokenCounts>, modelCost: ModelCost | undefined): Usage {
  const input = countOr(tokens.input, usage.input);
  const output = countOr(tokens.output, usage.output);
  const cacheRead = countOr(tokens.cacheRead, usage.cacheRead);
  const cacheWrite = countOr(tokens.cacheWrite, usage.cacheWrite);
  const cacheWrite1h = countOr(tokens.cacheWrite1h, usage.cacheWrite1h);
  const reasoning = countOr(tokens.reasoning, usage.reasoning);
  const isSamePrompt = input === usage.input && cacheRead === usage.cacheRead && cacheWrite === usage.cacheWrite;
  if (isSamePrompt && output === usage.output && cacheWrite1h === usage.cacheWrite1h && reasoning === usage.reasoning) {
    return usage;
  }
  const updated: { -readonly [K in keyof Usage]: Usage[K] } = {
    input,
    output,
    cacheRead,
    cacheWrite,
    totalTokens: input + output + cacheRead + cacheWrite,
    cost: NO_USAGE.cost,
  };
  if (cacheWrite1h !== undefined) updated.cacheWrite1h = cacheWrite1h;
  if (reasoning !== undefined) updated.reasoning = reasoning;
  if (modelCost) updated.cost = costOf(updated, modelCost);
  return updated;
}

function countOr<T>(count: unknown, otherwise: T): number | T {
  return typeof count === "number" && Number.isFinite(count) ? Math.max(count, 0) : otherwise;
}

function costOf(tokens: TokenCounts, modelCost: ModelCost): Usage["cost"] {
  const prices: Partial<TokenPrices> = pricesAt(tokens.input + tokens.cacheRead + tokens.cacheWrite, modelCost);
  const hourWrites = tokens.cacheWrite1h ?? 0;
  const input = dollars(tokens.input, prices.input);
  const output = dollars(tokens.output, prices.output);
  const cacheRead = dollars(tokens.cacheRead, prices.cacheRead);
  // Anthropic, the only vendor with hour-long writes, bills them at twice the input price.
  const cacheWrite = dollars(tokens.cacheWrite - hourWrites, prices.cacheWrite) + dollars(2 * hourWrites, prices.input);
  return { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite };
}

function dollars(tokens: number, pricePerMillion = 0): number {
  return (tokens * pricePerMillion) / 1e6;
}

function pricesAt(promptTokens: number, modelCost: ModelCost): TokenPrices {
  if (!modelCost.tiers) return modelCost;
  let prices: TokenPrices = modelCost;
  let threshold = -1;
  for (const tier of modelCost.tiers) {
    if (promptTokens > tier.inputTokensAbove && tier.inputTokensAbove > threshold) {
      prices = tier;
      threshold = tier.inputTokensAbove;
    }
  }
  return prices;
}
