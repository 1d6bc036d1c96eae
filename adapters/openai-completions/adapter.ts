import { keyHeader } from "../openai/requestParts.js";
import type { ProviderAdapter } from "../provider/ProviderAdapter.js";
import { buildRequest } from "./buildRequest.js";
import { CompletionsReader } from "./CompletionsReader.js";
import { compatOf } from "./dialects.js";

/** OpenAI's Chat Completions API, and the many servers that speak it. */
export const openaiCompletionsAdapter: ProviderAdapter = {
  buildRequest,
  authHeaders: (apiKey, { model }) => keyHeader(apiKey, compatOf(model)),
  createReader: (builder, { model, tools }) => new CompletionsReader(builder, compatOf(model), tools),
  eventNames: /^error$/,
};
