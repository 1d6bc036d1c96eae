import type { ProviderAdapter } from "../provider/ProviderAdapter.js";
import { buildRequest } from "./buildRequest.js";
import { MessagesReader } from "./MessagesReader.js";

/** Anthropic's Messages API. */
export const anthropicAdapter: ProviderAdapter = {
  buildRequest,
  authHeaders: (apiKey) => ({ "x-api-key": apiKey }),
  createReader: (builder) => new MessagesReader(builder),
  eventNames: /^(message_(start|delta|stop)|content_block_(start|delta|stop)|error)$/,
};
