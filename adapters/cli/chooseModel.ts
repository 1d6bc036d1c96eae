import type { Model } from "../../lib/model.js";
import { getProviders } from "../models/providers.js";
import { isVendorUrl, keyVariableOf, readEnvironment } from "../provider/keyVariables.js";
import { UsageError } from "./errors.js";
import type { Flags } from "./flags.js";

/** The provider that the flags name. An address alone gets a name of its own, so that no vendor's key is sent to it. */
function providerOf(flags: Flags): string {
  return flags.provider ?? "custom";
}

/** The model that the flags name. */
export async function chooseModel(flags: Flags): Promise<Model> {
  if (!flags.baseUrl && !(flags.provider && flags.model)) {
    throw new UsageError("Choose a model: give --provider NAME and --model ID, or --base-url URL for a local server.");
  }
  // A server with one model does not read the id.
  const model = await findModel(flags, providerOf(flags), flags.model ?? "default");
  return flags.contextWindow ? { ...model, contextWindow: flags.contextWindow } : model;
}

/** Any model. `--base-url` and `--api` hold only for the provider that they were given with. */
export async function findModel(flags: Flags, provider: string, id: string): Promise<Model> {
  const { api, baseUrl } = provider === providerOf(flags) ? flags : ({} as Partial<Flags>);
  if (baseUrl && !getProviders().some((known) => known.id === provider)) {
    return { id, api: api ?? "openai-completions", provider, baseUrl };
  }
  // The price catalog is slow to load, and a local server has no use for it.
  const { getModel } = await import("../models/getModel.js");
  return getModel(provider, id, { api, baseUrl });
}

/** The key for the server of `--base-url`. Without one, a provider's own variable is used. */
export function keyFor(flags: Flags, provider: string): string | undefined {
  return flags.baseUrl && provider === providerOf(flags) ? readEnvironment("RX_ASSISTANT_API_KEY") : undefined;
}

/** Throws if a request is sure to fail for want of a key, so that the user hears of it before typing a prompt. */
export function requireKey(flags: Flags, { api, provider, baseUrl }: Model): void {
  const variable = keyVariableOf(provider);
  // Bedrock also takes AWS credentials, which its adapter looks for.
  if (api === "bedrock-converse-stream" || !isVendorUrl(provider, new URL(baseUrl))) return;
  if (!keyFor(flags, provider) && !readEnvironment(variable))
    throw new Error(`No API key for ${provider}: set ${variable}.`);
}
