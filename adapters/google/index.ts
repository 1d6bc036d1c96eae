import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { createProviderStream } from "../provider/createProviderStream.js";
import { googleAdapter } from "./adapter.js";

export type { GoogleCompat } from "./traits.js";

/** Streams a response from Google's Gemini API, or from Vertex AI. */
export const streamGoogle: StreamFn = createProviderStream(googleAdapter);
