import type { Usage } from "../../lib/messages.js";
import { keyHeader } from "../openai/requestParts.js";
import type { ProviderAdapter, ProviderCall } from "../provider/ProviderAdapter.js";
import { buildRequest, outputLimit } from "./buildRequest.js";
import { compatOf } from "./dialects.js";
import { ResponsesReader } from "./ResponsesReader.js";

/** OpenAI's Responses API, and the servers that speak it. */
export const openaiResponsesAdapter: ProviderAdapter = {
  buildRequest,
  authHeaders: (apiKey, { model }) => keyHeader(apiKey, compatOf(model)),
  createReader: (builder, call) => new ResponsesReader(builder, (usage) => isAtLimit(usage, call)),
  eventNames: /^(response\.|error$)/,
};

/** llama.cpp reports an answer that it cut short as `completed`. Only the counts give it away. */
function isAtLimit({ output, totalTokens }: Usage, call: ProviderCall): boolean {
  const compat = compatOf(call.model);
  if (compat.reportsTruncation) return false;
  return output === outputLimit(call, compat) || totalTokens === call.model.contextWindow;
}
