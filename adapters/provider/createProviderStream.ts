import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { sendCall } from "./sendCall.js";
import type { ProviderAdapter } from "./ProviderAdapter.js";
import { streamCall } from "./streamCall.js";

/** Makes a provider of an adapter, by adding the transport, keys, retries, time-outs and error handling. */
export function createProviderStream(adapter: ProviderAdapter): StreamFn {
  return (model, context, options) => streamCall((...given) => sendCall(adapter, ...given), model, context, options);
}
