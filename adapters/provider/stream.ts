import { from, Subscription } from "rxjs";
import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { FailureError } from "../../lib/failure.js";
import type { KnownApi } from "../../lib/model.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";
import type { ProviderAdapter } from "./ProviderAdapter.js";
import { streamCall, type Respond } from "./streamCall.js";

const ADAPTERS: Record<KnownApi, () => Promise<ProviderAdapter>> = {
  "anthropic-messages": async () => (await import("../anthropic/adapter.js")).anthropicAdapter,
  "openai-responses": async () => (await import("../openai-responses/adapter.js")).openaiResponsesAdapter,
  "openai-completions": async () => (await import("../openai-completions/adapter.js")).openaiCompletionsAdapter,
  "google-generative-ai": async () => (await import("../google/adapter.js")).googleAdapter,
  "bedrock-converse-stream": async () => (await import("../bedrock/adapter.js")).bedrockAdapter,
};

const loaded = new Map<string, Respond>();

/**
 * Streams one response from any provider, chosen by `model.api` and loaded on first use.
 *
 * @example
 * stream(model, { messages: [{ role: "user", content: "Hello" }] }).pipe(toTextDeltas()).subscribe(print);
 */
export const stream: StreamFn = (model, context, options) =>
  streamCall(loaded.get(model?.api) ?? loadAndRespond, model, context, options);

const loadAndRespond: Respond = (call, builder, whenReady) => {
  const lifetime = new Subscription();
  subscribeWithin(lifetime, from(load(call.model.api)), {
    next: (respond) => lifetime.add(respond(call, builder, whenReady)),
    error: (error: unknown) => builder.fail(error),
  });
  return lifetime;
};

async function load(api: string): Promise<Respond> {
  if (!Object.hasOwn(ADAPTERS, api)) {
    throw new FailureError("invalid_request", `Unknown api "${api}". Use one of ${Object.keys(ADAPTERS).join(", ")}.`);
  }
  const [adapter, { sendCall }] = await Promise.all([ADAPTERS[api as KnownApi](), import("./sendCall.js")]);
  const respond: Respond = (...given) => sendCall(adapter, ...given);
  loaded.set(api, respond);
  return respond;
}
