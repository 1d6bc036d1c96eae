import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { createProviderStream } from "../provider/createProviderStream.js";
import { openaiCompletionsAdapter } from "./adapter.js";

export type { OpenAICompletionsCompat } from "./dialects.js";

/** Streams a response from OpenAI's Chat Completions API, or from a server that speaks it. */
export const streamOpenAICompletions: StreamFn = createProviderStream(openaiCompletionsAdapter);
