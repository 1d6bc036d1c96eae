import type { ProviderAdapter } from "../provider/ProviderAdapter.js";
import { buildRequest } from "./buildRequest.js";
import { GoogleReader } from "./GoogleReader.js";
import { isVertex } from "./traits.js";

const API_KEY = /^(AIza|AQ\.)/;
const ACCESS_TOKEN = /^ya29\./;

/** The `google-generative-ai` API, as Gemini and Vertex AI serve it. */
export const googleAdapter: ProviderAdapter = {
  buildRequest,
  authHeaders(apiKey, { model }): Record<string, string> {
    // Both services take both kinds of credential, so a known prefix decides before the service does.
    const isToken = ACCESS_TOKEN.test(apiKey) || (isVertex(model) && !API_KEY.test(apiKey));
    return isToken ? { authorization: `Bearer ${apiKey}` } : { "x-goog-api-key": apiKey };
  },
  createReader: (builder) => new GoogleReader(builder),
};
