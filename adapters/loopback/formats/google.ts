import type { FailureError, FailureKind } from "../../../lib/failure.js";
import { isJsonObject, tryParseJson, type JsonObject } from "../../../lib/json.js";
import { dataFrame, SSE } from "./sse.js";
import { promptTokens, type ReplyEncoder, type ReplyHeader, type WireFormat } from "./WireFormat.js";

const FINISH_REASONS = { stop: "STOP", length: "MAX_TOKENS", toolUse: "STOP", filtered: "SAFETY" };

const STATUSES: Partial<Record<FailureKind, readonly [string, number]>> = {
  rate_limit: ["RESOURCE_EXHAUSTED", 429],
  quota: ["RESOURCE_EXHAUSTED", 429],
  overloaded: ["UNAVAILABLE", 503],
  timeout: ["DEADLINE_EXCEEDED", 504],
  auth: ["UNAUTHENTICATED", 401],
  context_overflow: ["INVALID_ARGUMENT", 400],
  invalid_request: ["INVALID_ARGUMENT", 400],
};

/** https://ai.google.dev/api/generate-content#method:-models.streamgeneratecontent */
export const googleFormat: WireFormat = {
  basePath: "/v1beta",
  route: /\/models\/(.+):streamGenerateContent$/,
  contentType: SSE,
  wording: {
    context_overflow: ["The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).", 400],
  },
  createEncoder,
  frame: (event) => dataFrame(event, "\r\n"),
  refuse: (error, status) => ({ body: errorBody(error, status) }),
};

function createEncoder({ serial, modelId, usage }: ReplyHeader): ReplyEncoder {
  const promptTokenCount = promptTokens(usage);
  const promptUsage = { promptTokenCount, totalTokenCount: promptTokenCount };
  const chunk = (part: JsonObject, finishReason?: string, usageMetadata: JsonObject = promptUsage) => ({
    candidates: [{ content: { parts: [part], role: "model" }, finishReason, index: 0 }],
    usageMetadata,
    modelVersion: modelId,
    responseId: `response-${serial}`,
  });
  let hasMalformedCall = false;

  return {
    start: () => [],
    open: () => [],
    delta({ content }, text) {
      if (content.type === "toolCall") return [];
      return [chunk(content.type === "text" ? { text } : { text, thought: true })];
    },
    close({ content, text }) {
      if (content.type === "toolCall") {
        // Gemini sends a call whole and parsed, so it has no way to send broken arguments.
        const args = tryParseJson(text || "{}");
        hasMalformedCall ||= !isJsonObject(args);
        const { id, name, thoughtSignature } = content;
        return isJsonObject(args) ? [chunk({ functionCall: { name, args, id }, thoughtSignature })] : [];
      }
      const isThought = content.type === "thinking";
      const thoughtSignature = isThought ? content.thinkingSignature : content.textSignature;
      return thoughtSignature ? [chunk({ text: "", thought: isThought || undefined, thoughtSignature })] : [];
    },
    finish: (reason) => [
      chunk(
        { text: "" },
        hasMalformedCall && reason === "toolUse" ? "MALFORMED_FUNCTION_CALL" : FINISH_REASONS[reason],
        {
          promptTokenCount,
          candidatesTokenCount: usage.output - (usage.reasoning ?? 0),
          totalTokenCount: promptTokenCount + usage.output,
          cachedContentTokenCount: usage.cacheRead || undefined,
          thoughtsTokenCount: usage.reasoning,
        },
      ),
    ],
    fail: (error) => [errorBody(error)],
  };
}

function errorBody({ failure, message }: FailureError, httpStatus?: number): JsonObject {
  const [status, usualCode] = STATUSES[failure.kind] ?? ["INTERNAL", 500];
  const details = [];
  if (status === "RESOURCE_EXHAUSTED") {
    const quotaId = `GenerateRequestsPer${failure.kind === "quota" ? "Day" : "Minute"}PerProjectPerModel`;
    details.push({ "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] });
  }
  if (failure.retryAfterMs !== undefined) {
    details.push({
      "@type": "type.googleapis.com/google.rpc.RetryInfo",
      retryDelay: `${failure.retryAfterMs / 1000}s`,
    });
  }
  return { error: { code: httpStatus ?? usualCode, message, status, ...(details.length > 0 && { details }) } };
}
