import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { createProviderStream } from "../provider/createProviderStream.js";
import { anthropicAdapter } from "./adapter.js";

export type { AnthropicCompat } from "./traits.js";

/** Streams a response from Anthropic's Messages API, or from a server that speaks it. */
export const streamAnthropic: StreamFn = createProviderStream(anthropicAdapter);
