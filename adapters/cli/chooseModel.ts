import type { Model } from "../../lib/model.js";
import { getProviders } from "../models/providers.js";
import { isVendorUrl, keyVariableOf, readEnvironment } from "../provider/keyVariables.js";
import { UsageError } from "./errors.js";
import type { Flags } from "./flags.js";

/** The variable that holds the key for the server of `--base-url`. */
export const SERVER_KEY = "RX_ASSISTANT_API_KEY";

/** The provider that the flags name. An address alone gets a name of its own, so that no vendor's key is sent to it. */
function providerOf(flags: Flags): string {
  return flags.provider ?? "custom";
}

/** The model that the flags name. */
export async function chooseModel(flags: Flags): Promise<Model> {
  if (!flags.baseUrl && !(flags.provider && flags.model)) {
    const missing = flags.provider ? "--model ID" : flags.model ? "--provider NAME" : "--provider NAME and --model ID";
    throw new UsageError(`Choose a model: give ${missing}, or --base-url URL for a local server.`);
  }
  // A server with one model does not read the id.
  const model = await findModel(flags, providerOf(flags), flags.model ?? "default");
  return flags.contextWindow ? { ...model, contextWindow: flags.contextWindow } : model;
}

/** Any model. `--base-url` and `--api` hold only for the provider that they were given with. */
export async function findModel(flags: Flags, provider: string, id: string): Promise<Model> {
  const { api, baseUrl } = provider === providerOf(flags) ? flags : ({} as Partial<Flags>);
  const known = getProviders().map(({ id }) => id);
  if (!known.includes(provider)) {
    if (baseUrl) return { id, api: api ?? "openai-completions", provider, baseUrl };
    throw new UsageError(`Unknown provider "${provider}". Use one of ${known.join(", ")}, or give its --base-url.`);
  }
  // The price catalog is slow to load, and a local server has no use for it.
  const { getModel } = await import("../models/getModel.js");
  return getModel(provider, id, { api, baseUrl });
}

/** The key for the server of `--base-url`. Without one, a provider's own variable is used. */
export function keyFor(flags: Flags, provider: string): string | undefined {
  return isOnServer(flags, provider) ? readEnvironment(SERVER_KEY) : undefined;
}

/** Whether the server of `--base-url` is being asked without a key of its own. */
export function lacksServerKey(flags: Flags, provider: string): boolean {
  return isOnServer(flags, provider) && !keyFor(flags, provider);
}

function isOnServer(flags: Flags, provider: string): boolean {
  return flags.baseUrl !== undefined && provider === providerOf(flags);
}

/** Throws if a request is sure to fail for want of a key, so that the user hears of it before typing a prompt. */
export function requireKey(flags: Flags, { api, provider, baseUrl }: Model): void {
  const variable = keyVariableOf(provider);
  // Bedrock also takes AWS credentials, which its adapter looks for.
  if (api === "bedrock-converse-stream" || !isVendorUrl(provider, new URL(baseUrl))) return;
  if (!keyFor(flags, provider) && !readEnvironment(variable))
    throw new Error(`No API key for ${provider}: set ${variable}.`);
}
