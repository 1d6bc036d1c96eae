import { FailureError } from "../../lib/failure.js";
import { providerError } from "../provider/providerError.js";

// Pi's APIs write "429 {…}", "429: {…}" or "OpenAI API error (429): {…}".
const STATUS_AND_BODY = /^(?:[^(){}\n]{1,80} \()?([45]\d\d)\)?:? (.*)/s;

/** Classifies a failure from the text that is all Pi keeps of it. The message stays Pi's. */
export function piError(errorMessage: string = "Pi gave no reason."): FailureError {
  const [, status, body] = STATUS_AND_BODY.exec(errorMessage) ?? [];
  const { failure } = status
    ? providerError(body, { status: Number(status), headers: {} })
    : providerError(errorMessage);
  return new FailureError(failure.kind, errorMessage, failure);
}
