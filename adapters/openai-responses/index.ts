import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { createProviderStream } from "../provider/createProviderStream.js";
import { openaiResponsesAdapter } from "./adapter.js";

export type { OpenAIResponsesCompat } from "./dialects.js";

/** Streams a response from OpenAI's Responses API, or from a server that speaks it. */
export const streamOpenAIResponses: StreamFn = createProviderStream(openaiResponsesAdapter);
