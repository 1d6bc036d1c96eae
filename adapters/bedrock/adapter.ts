import type { ProviderAdapter } from "../provider/ProviderAdapter.js";
import { BedrockReader } from "./BedrockReader.js";
import { buildRequest } from "./buildRequest.js";
import { createEventDecoder } from "./framing.js";
import { sign } from "./sign.js";

/** The `bedrock-converse-stream` API. */
export const bedrockAdapter: ProviderAdapter = {
  buildRequest,
  authHeaders: (apiKey) => ({ authorization: `Bearer ${apiKey}` }),
  sign,
  createReader: (builder) => new BedrockReader(builder),
  createDecoder: createEventDecoder,
};
