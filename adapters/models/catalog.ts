import { calcPrice, findProvider, type MatchLogic, type ModelPrice } from "@pydantic/genai-prices";
import type { Model, ModelCost, TokenPrices } from "../../lib/model.js";

/** The catalog's names for providers, where they are not ours. */
const CATALOG_IDS = new Map([
  ["amazon-bedrock", "aws"],
  ["google-vertex", "google"],
  ["xai", "x-ai"],
]);

/** Bedrock's ARN and region before an id. */
const ROUTING = /^(arn:.*\/)?((global|regional|us|us-gov|eu|apac|au|jp|ca)\.)?/;
/** A date, revision or channel after an id: it names a release of a model, not another model. */
const RELEASE = /([-@](\d{8}|\d{4}|\d\d-\d\d|\d\d-\d{4}|0\d\d|latest|preview|exp|v1|v\d:\d))+$/;

/** What the catalog knows of a model, at today's prices. Nothing, for a model that it does not list. */
export function lookUp(provider: string, id: string): Pick<Model, "name" | "cost" | "contextWindow"> {
  const providerId = CATALOG_IDS.get(provider) ?? provider;
  // The catalog matches providers and models loosely, and would price "gemini-2.5-pro-max" as "gemini-2.5-pro".
  const found = findProvider({ providerId })?.id === providerId ? calcPrice({}, id, { providerId }) : null;
  if (!found) return {};
  const { name, context_window: contextWindow, match } = found.model;
  if (![found.model.id, ...spellingsIn(match)].map(stemOf).includes(stemOf(id))) return {};
  const cost = toCost(found.model_price);
  return { ...(name && { name }), ...(cost && { cost }), ...(contextWindow && { contextWindow }) };
}

function spellingsIn(match: MatchLogic): string[] {
  if ("or" in match) return match.or.flatMap(spellingsIn);
  if ("and" in match) return match.and.flatMap(spellingsIn);
  return "regex" in match ? [] : Object.values(match);
}

function stemOf(id: string): string {
  return id.toLowerCase().replace(ROUTING, "").replace(RELEASE, "").replaceAll(".", "-");
}

function toCost(prices: ModelPrice): ModelCost | undefined {
  const { input_mtok: input, output_mtok: output } = prices;
  if (input === undefined || output === undefined) return undefined;
  // Where a provider has no price for its cache, those tokens cost what other input does.
  const { cache_read_mtok: cacheRead = input, cache_write_mtok: cacheWrite = input } = prices;
  const above = (tokens: number): TokenPrices => ({
    input: priceAbove(input, tokens),
    output: priceAbove(output, tokens),
    cacheRead: priceAbove(cacheRead, tokens),
    cacheWrite: priceAbove(cacheWrite, tokens),
  });
  const starts = [input, output, cacheRead, cacheWrite].flatMap((price) =>
    typeof price === "number" ? [] : price.tiers.map(({ start }) => start),
  );
  const tiers = Array.from(new Set(starts), (start) => ({ ...above(start), inputTokensAbove: start }));
  return { ...above(-1), ...(tiers.length > 0 && { tiers }) };
}

function priceAbove(price: NonNullable<ModelPrice[string]>, tokens: number): number {
  return typeof price === "number"
    ? price
    : (price.tiers.findLast(({ start }) => start <= tokens)?.price ?? price.base);
}
