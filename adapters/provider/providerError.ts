import { FailureError, type FailureKind } from "../../lib/failure.js";
import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";
import type { ProviderResponse } from "../../lib/request.js";
import { stringifyParsed } from "../../lib/stringifyParsed.js";

/** Only the start of a message is searched, which bounds the cost of the patterns. */
const SEARCHED_LENGTH = 4000;

// Few vendors have a code for an overflow, so their wording is all that there is to go on.
const OVERFLOW = anyOf(
  /context.?(length|window|size).?exceeded|exceed.?context|request.too.large$/m,
  /(exceed|greater than|longer than|too large for|overflow).{0,60}(context|model).(length|window|size|limit)/,
  /maximum (context|prompt|allowed input) length|context (window|length) (exceeds|of only)|configured context size/,
  /(prompt|input) (is )?too long|prompt exceeds|reduce the length of the messages|range of input length/,
  /(input|prompt) token count.{0,40}exceeds|exceeded model token limit|too many (total text bytes|input tokens)/,
  /inputs. tokens \+ .max_new_tokens. must be/,
);
const SPENT_QUOTA = anyOf(
  /insufficient.(quota|balance|credits|funds)|credit balance|out of (budget|credits)|budget.exceeded/,
  /billing.(error|hard.limit|not.active)|spending limit|usage.?limit|exceeded_current_quota|ServiceQuotaExceeded/,
);
const BAD_KEY = /api.?key.(not.valid|invalid|expired)|(invalid|incorrect).(x-)?api.?key/i;
const FILTERED = /content.?(filter|policy|management policy)|ResponsibleAIPolicy|moderation.blocked|invalid_prompt/i;
const OVERLOADED = /overloaded|unavailable|ModelNotReady|at capacity|server.?(is )?busy|high demand/i;

/** Some gateways frame the body of a refusal as an event, since a stream was asked for. */
const FRAMED = /^(?:(?:event|id)?:.*\r?\n)*data: ?(\{.*)/;

/** For an error without a status: one inside a stream, or one that another library has turned into text. */
const KINDS_BY_WORDING: readonly (readonly [RegExp, FailureKind])[] = [
  [/rate.?limit|too.many.requests|throttl|resource.exhausted|slow.down/i, "rate_limit"],
  [OVERFLOW, "context_overflow"],
  [OVERLOADED, "overloaded"],
  [/authenticat|permission|unauthorized|forbidden|AccessDenied|no api key/i, "auth"],
  [/invalid.(request|argument)|validation|not.found|bad.?request|failed.precondition/i, "invalid_request"],
  [/time.?out|timed out|deadline.exceeded/i, "timeout"],
  [/connection|network|socket|fetch failed|terminated|\bE(CONN|PIPE|NOTFOUND|AI_AGAIN)|stream ended/i, "network"],
  [/server.?(error|exception)|internal|api_error|ModelStreamError|ModelError|upstream|provider returned/i, "server"],
];

/**
 * Classifies what a provider said when it gave up: an error body (parsed or as text), or an error event of a stream.
 * The message is the provider's own.
 */
export function providerError(body: unknown, response?: ProviderResponse): FailureError {
  const error = errorOf(body);
  const headers = response?.headers ?? {};
  const status =
    response?.status ?? [error.code, error.status, error.status_code, error.statusCode].map(Number).find(isErrorStatus);
  const codes = [error.type, error.code, error.status, error.__type, headers["x-amzn-errortype"]].filter(isText);
  const message = messageOf(error) || codes[0] || "no reason was given";
  const evidence = [...codes, message.slice(0, SEARCHED_LENGTH)].join("\n");
  const kind = hasSpentDailyQuota(error) ? "quota" : kindOf(status, evidence);
  const source = response ? `HTTP ${response.status}` : `The provider failed${codes[0] ? ` (${codes[0]})` : ""}`;
  return new FailureError(kind, `${source}: ${message}`, { status, retryAfterMs: retryAfterMsOf(headers, error) });
}

function kindOf(status: number | undefined, evidence: string): FailureKind {
  if (status === 402 || SPENT_QUOTA.test(evidence)) return "quota";
  // Before the overflow, since a rate limit often speaks of too many tokens.
  if (status === 429) return "rate_limit";
  // A 5xx that speaks of keys or filters is a fault in the service that checks them, and may pass.
  const blamesCaller = status === undefined || status < 500;
  if (status === 401 || (blamesCaller && BAD_KEY.test(evidence))) return "auth";
  if (blamesCaller && FILTERED.test(evidence)) return "content_filter";
  if (status === undefined) return KINDS_BY_WORDING.find(([pattern]) => pattern.test(evidence))?.[1] ?? "unknown";
  if (status === 413 || OVERFLOW.test(evidence)) return "context_overflow";
  if (status === 403 || status === 407) return "auth";
  if (status === 408 || status === 504) return "timeout";
  // 498 is Groq's lack of capacity, and 424 is Bedrock's failure in the model behind it.
  if (status === 503 || status === 529 || status === 498) return "overloaded";
  if (status < 500 && status !== 424) return "invalid_request";
  return OVERLOADED.test(evidence) ? "overloaded" : "server";
}

/** The object that holds the message, within whatever the vendor wraps around it. */
function errorOf(body: unknown): JsonObject {
  const parsed = typeof body === "string" ? (tryParseJson(FRAMED.exec(body)?.[1] ?? body) ?? body) : body;
  const outer: unknown = Array.isArray(parsed) ? parsed[0] : parsed;
  if (!isJsonObject(outer)) return { message: visibleText(String(outer ?? "")) };
  const { type, ...fields } = outer;
  const inner = outer.error ?? (isJsonObject(outer.response) ? outer.response.error : undefined);
  if (isJsonObject(inner)) return inner;
  const message = [inner, outer.message].filter(isText).join(": ");
  return { ...(type === "error" ? fields : outer), ...(message && { message }) };
}

function messageOf(error: JsonObject): string {
  const said =
    error.message ?? error.Message ?? error.msg ?? error.detail ?? (Object.keys(error).length > 0 ? error : "");
  // OpenRouter's own message says only that the provider behind it failed.
  const upstream = isJsonObject(error.metadata) ? error.metadata.raw : undefined;
  return [said, upstream]
    .filter(Boolean)
    .map((part) => (isText(part) ? part : stringifyParsed(part)))
    .join(": ");
}

/** What a person would read in a body, which may be a gateway's HTML page. */
export function visibleText(body: string): string {
  const text = body.slice(0, 16 * SEARCHED_LENGTH).trim();
  if (!text.startsWith("<")) return text;
  return text
    .replace(/<(style|script)\b[^]*?(<\/\1>|$)|<[^<>]*>/gi, " ")
    .replace(/\s+/g, " ")
    .trim();
}

function retryAfterMsOf(headers: ProviderResponse["headers"], error: JsonObject): number | undefined {
  const retryAfter = headers["retry-after"] || undefined;
  const delays = [
    Number(headers["retry-after-ms"] || undefined),
    Number(retryAfter) * 1000,
    /[a-z]/i.test(retryAfter ?? "") ? Math.max(Date.parse(retryAfter!) - Date.now(), 0) : NaN,
    ...googleDetailsOf(error).map(({ retryDelay }) => parseFloat(String(retryDelay)) * 1000),
  ];
  const delay = delays.find((ms) => ms >= 0 && Number.isFinite(ms));
  return delay === undefined ? undefined : Math.ceil(delay);
}

// Google words a daily limit just as it does a limit for each minute, and suggests a delay of seconds for both.
function hasSpentDailyQuota(error: JsonObject): boolean {
  return googleDetailsOf(error).some(({ violations }) => JSON.stringify(violations)?.includes("PerDay"));
}

function googleDetailsOf(error: JsonObject): JsonObject[] {
  return Array.isArray(error.details) ? error.details.filter(isJsonObject) : [];
}

function isErrorStatus(value: number): boolean {
  return value >= 400 && value < 600;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "im");
}
