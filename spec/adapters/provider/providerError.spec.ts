import { providerError } from "rx-assistant/provider";

const failureOf = (status, body, headers = {}) => providerError(body, status && { status, headers }).failure;
const saying = (message, fields) => JSON.stringify({ error: { message, ...fields } });

describe("providerError", () => {
  it.each([
    "prompt is too long: 213462 tokens > 200000 maximum",
    "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000",
    "Your input exceeds the context window of this model.",
    "This model's maximum context length is 8192 tokens.",
    "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
    "Input is too long for requested model.",
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
    "Please reduce the length of the messages or completion.",
    "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
    "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    "request (9012 tokens) exceeds the available context size (8192 tokens)",
    "The number of tokens to keep from the initial prompt is greater than the context length",
  ])("knows an overflow by its wording, but never in a 429: %s", (message) => {
    expect(failureOf(400, saying(message)).kind).toBe("context_overflow");
    expect(failureOf(undefined, saying(message)).kind).toBe("context_overflow");
    expect(failureOf(429, saying(message)).kind).toBe("rate_limit");
  });

  it.each([
    [429, "", "rate_limit"],
    [429, saying("Check your plan and billing details.", { code: "insufficient_quota" }), "quota"],
    [
      429,
      saying("You exceeded your current quota, check your billing.", { status: "RESOURCE_EXHAUSTED" }),
      "rate_limit",
    ],
    [429, saying("Quota", { details: [{ violations: [{ quotaId: "RequestsPerDayPerProject" }] }] }), "quota"],
    [400, saying("Your credit balance is too low."), "quota"],
    [400, saying("API key not valid. Please pass a valid API key."), "auth"],
    [400, saying("The prompt was refused.", { code: "content_filter" }), "content_filter"],
    [400, saying("max_tokens: 99999 > 64000, which is the maximum allowed"), "invalid_request"],
    [413, "", "context_overflow"],
    [500, saying("The content filter did not answer."), "server"],
    [504, "", "timeout"],
    [undefined, { type: "error", error: { type: "api_error", message: "Oh" } }, "server"],
    [undefined, { type: "error", code: "server_error", message: "Oh" }, "server"],
    [undefined, { type: "throttlingException", message: "Too many tokens, please wait." }, "rate_limit"],
    [undefined, { error: { code: "502", message: "Oh" } }, "server"],
    [undefined, "Oh", "unknown"],
  ])("classifies %s %j", (status, body, kind) => expect(failureOf(status, body).kind).toBe(kind));

  it.each([
    ['{"error":"no such model"}', "no such model"],
    ['[{"error":{"message":"in an array"}}]', "in an array"],
    ['{"detail":[{"msg":"field required"}]}', '[{"msg":"field required"}]'],
    [saying("Provider failed", { metadata: { raw: "upstream is down" } }), "Provider failed: upstream is down"],
    ["<style>p{}</style><p>Bad\n gateway</p>", "Bad gateway"],
    ['event: error\r\ndata: {"error":{"message":"framed"}}\r\n\r\n', "framed"],
    ["", "no reason was given"],
  ])("finds the message in %s", (body, message) => {
    expect(providerError(body, { status: 400, headers: {} }).message).toBe(`HTTP 400: ${message}`);
  });

  it("reads the delay from either header, or from Google's body", () => {
    const inAMinute = new Date(Date.now() + 60_000).toUTCString();
    expect(failureOf(429, "", { "retry-after": "1.5" }).retryAfterMs).toBe(1500);
    expect(failureOf(429, "", { "retry-after": "2", "retry-after-ms": "1200" }).retryAfterMs).toBe(1200);
    expect(failureOf(429, "", { "retry-after": inAMinute }).retryAfterMs).toBeGreaterThan(50_000);
    expect(failureOf(429, saying("Wait", { details: [{ retryDelay: "34.4s" }] })).retryAfterMs).toBe(34_400);
    expect(failureOf(429, "", { "retry-after": "soon" })).not.toHaveProperty("retryAfterMs");
  });
});
