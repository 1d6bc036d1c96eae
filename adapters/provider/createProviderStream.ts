import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { callProvider } from "./callProvider.js";
import type { ProviderAdapter } from "./ProviderAdapter.js";
import { streamCall } from "./streamCall.js";

/** Makes a provider of an adapter, by adding the transport, keys, retries, time-outs and error handling. */
export function createProviderStream(adapter: ProviderAdapter): StreamFn {
  return (model, context, options) =>
    streamCall((...given) => callProvider(adapter, ...given), model, context, options);
}
