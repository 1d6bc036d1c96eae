import { isJsonObject, type JsonObject } from "../../../lib/json.js";
import type { KnownApi } from "../../../lib/model.js";
import { checkAnthropic } from "./anthropic.js";
import { checkBedrock } from "./bedrock.js";
import { checkGoogle } from "./google.js";
import { checkCompletions, checkResponses } from "./openai.js";
import { demand, demandWellFormed, Refusal } from "./rules.js";

const CHECKS: Record<KnownApi, (body: JsonObject) => void> = {
  "anthropic-messages": checkAnthropic,
  "openai-completions": checkCompletions,
  "openai-responses": checkResponses,
  "google-generative-ai": checkGoogle,
  "bedrock-converse-stream": checkBedrock,
};

/**
 * Why the vendor would answer this parsed request body with HTTP 400, or `undefined` if it breaks no rule known here.
 * The rules share no code with the adapters, so that they can catch the adapters' mistakes.
 */
export function refusalOf(api: KnownApi, body: unknown): string | undefined {
  try {
    demand(isJsonObject(body), "the body must be a JSON object");
    demandWellFormed(body);
    CHECKS[api](body);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}
