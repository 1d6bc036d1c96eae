import type { TokenCounts, Usage } from "./messages.js";
import type { ModelCost, TokenPrices } from "./model.js";

const FREE: TokenPrices = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** No tokens and no cost. */
export const NO_USAGE: Usage = { ...FREE, totalTokens: 0, cost: { ...FREE, total: 0 } };

/** Totals token counts and prices them. */
export function priceTokens(tokens: TokenCounts, modelCost: ModelCost | undefined): Usage {
  const promptTokens = tokens.input + tokens.cacheRead + tokens.cacheWrite;
  const prices = pricesAt(promptTokens, modelCost);
  const hourWrites = tokens.cacheWrite1h ?? 0;
  const input = (tokens.input * prices.input) / 1e6;
  const output = (tokens.output * prices.output) / 1e6;
  const cacheRead = (tokens.cacheRead * prices.cacheRead) / 1e6;
  // Anthropic, the only vendor with hour-long writes, bills them at twice the input price.
  const cacheWrite = ((tokens.cacheWrite - hourWrites) * prices.cacheWrite + hourWrites * 2 * prices.input) / 1e6;
  return {
    ...tokens,
    totalTokens: promptTokens + tokens.output,
    cost: { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite },
  };
}

function pricesAt(promptTokens: number, modelCost: ModelCost | undefined): TokenPrices {
  let prices: TokenPrices = modelCost ?? FREE;
  let threshold = -1;
  for (const tier of modelCost?.tiers ?? []) {
    if (promptTokens > tier.inputTokensAbove && tier.inputTokensAbove > threshold) {
      prices = tier;
      threshold = tier.inputTokensAbove;
    }
  }
  return prices === FREE ? FREE : { ...FREE, ...prices };
}
