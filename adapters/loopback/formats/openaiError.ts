import type { FailureError, FailureKind } from "../../../lib/failure.js";

const TYPES_AND_CODES: Partial<Record<FailureKind, readonly [string, string | null]>> = {
  rate_limit: ["requests", "rate_limit_exceeded"],
  overloaded: ["service_unavailable_error", "server_is_overloaded"],
  auth: ["invalid_request_error", "invalid_api_key"],
  quota: ["insufficient_quota", "insufficient_quota"],
  context_overflow: ["invalid_request_error", "context_length_exceeded"],
  invalid_request: ["invalid_request_error", null],
};

/** The error object of both of OpenAI's APIs. https://platform.openai.com/docs/guides/error-codes */
export function openaiError({ failure, message }: FailureError): {
  message: string;
  type: string;
  param: null;
  code: string | null;
} {
  const [type, code] = TYPES_AND_CODES[failure.kind] ?? ["server_error", "server_error"];
  return { message, type, param: null, code };
}
