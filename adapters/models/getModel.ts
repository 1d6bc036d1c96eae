import type { Model } from "../../lib/model.js";
import { lookUp } from "./catalog.js";
import { getProviders } from "./providers.js";

/**
 * Describes a model of a known provider. Any id works; one that the price catalog lists also gets its `name`, `cost`
 * and `contextWindow`. Throws for an unknown provider.
 *
 * @example
 * getModel("anthropic", "claude-sonnet-4-5");
 * getModel("ollama", "qwen3", { baseUrl: "http://gpu-box:11434/v1", contextWindow: 32_768 });
 */
export function getModel(provider: string, id: string, overrides: Partial<Omit<Model, "id" | "provider">> = {}): Model {
  const providers = getProviders();
  const known = providers.find((candidate) => candidate.id === provider);
  if (!known) {
    const names = providers.map((candidate) => candidate.id).join(", ");
    throw new Error(`Unknown provider "${provider}". Use one of ${names}, or write { id, api, provider, baseUrl }.`);
  }
  if (typeof id !== "string" || id.trim() === "") throw new Error(`A model id is needed for ${provider}.`);
  const { api = known.api, baseUrl = known.baseUrl, ...rest } = overrides;
  if (!baseUrl) {
    const advice = provider === "azure" ? ": pass one or set AZURE_OPENAI_BASE_URL" : "";
    throw new Error(`The provider ${provider} needs a baseUrl${advice}.`);
  }
  return { id, api, provider, baseUrl, ...lookUp(provider, id), ...rest };
}
