import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import { createProviderStream } from "../provider/createProviderStream.js";
import { bedrockAdapter } from "./adapter.js";

/** Streams a response from Amazon Bedrock's Converse API, with a bearer token or SigV4 credentials. */
export const streamBedrock: StreamFn = createProviderStream(bedrockAdapter);
