import CRC32 from "crc-32";
import { Buffer } from "node:buffer";
import type { FailureError, FailureKind } from "../../../lib/failure.js";
import { isJsonObject, tryParseJson, type JsonObject } from "../../../lib/json.js";
import { DEFAULT_SIGNATURE, promptTokens } from "./WireFormat.js";
import type { ReplyEncoder, ReplyHeader, WireEvent, WireFormat } from "./WireFormat.js";

const STOP_REASONS = { stop: "end_turn", length: "max_tokens", toolUse: "tool_use", filtered: "content_filtered" };

const EXCEPTIONS: Partial<Record<FailureKind, string>> = {
  rate_limit: "ThrottlingException",
  quota: "ServiceQuotaExceededException",
  overloaded: "ServiceUnavailableException",
  timeout: "ModelTimeoutException",
  auth: "AccessDeniedException",
  context_overflow: "ValidationException",
  invalid_request: "ValidationException",
};

const STRING_HEADER = 7;

/** https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ConverseStream.html */
export const bedrockFormat: WireFormat = {
  basePath: "",
  route: /\/model\/(.+)\/converse-stream$/,
  contentType: "application/vnd.amazon.eventstream",
  wording: {
    auth: ["Authentication failed: Please make sure your API Key is valid.", 403],
    quota: ["Your request exceeds the service quota for your account.", 400],
    context_overflow: ["Input is too long for requested model.", 400],
  },
  createEncoder,
  frame,
  refuse: (error) => ({ body: { message: error.message }, headers: { "x-amzn-errortype": exceptionOf(error) } }),
};

function createEncoder({ usage }: ReplyHeader): ReplyEncoder {
  const blockDelta = (contentBlockIndex: number, delta: JsonObject) => ({
    contentBlockDelta: { contentBlockIndex, delta, p: "abcdefghijklmnop" },
  });
  return {
    start: () => [{ messageStart: { role: "assistant" } }],
    open({ index, content }) {
      if (content.type !== "toolCall") return [];
      const toolUse = { name: content.name, toolUseId: content.id };
      return [{ contentBlockStart: { contentBlockIndex: index, start: { toolUse } } }];
    },
    delta({ index, content }, text) {
      if (content.type === "text") return [blockDelta(index, { text })];
      if (content.type === "toolCall") return [blockDelta(index, { toolUse: { input: text } })];
      return content.redacted ? [] : [blockDelta(index, { reasoningContent: { text } })];
    },
    close({ index, content }) {
      const stop = { contentBlockStop: { contentBlockIndex: index } };
      if (content.type !== "thinking") return [stop];
      const field = content.redacted ? "redactedContent" : "signature";
      return [
        blockDelta(index, { reasoningContent: { [field]: content.thinkingSignature ?? DEFAULT_SIGNATURE } }),
        stop,
      ];
    },
    finish: (reason) => [
      { messageStop: { stopReason: STOP_REASONS[reason] } },
      {
        metadata: {
          metrics: { latencyMs: 1 },
          usage: {
            inputTokens: usage.input,
            outputTokens: usage.output,
            cacheReadInputTokens: usage.cacheRead,
            cacheWriteInputTokens: usage.cacheWrite,
            totalTokens: promptTokens(usage) + usage.output,
          },
        },
      },
    ],
    fail: (error) => [
      { [exceptionOf(error).replace(/^./, (first) => first.toLowerCase())]: { message: error.message } },
    ],
  };
}

function exceptionOf({ failure }: FailureError): string {
  return EXCEPTIONS[failure.kind] ?? "InternalServerException";
}

// An event is `{ "<its type>": <payload> }`. Other text becomes the payload of a delta.
function frame(event: WireEvent): Uint8Array {
  const parsed = typeof event === "string" ? tryParseJson(event) : event;
  const [entry] = isJsonObject(parsed) ? Object.entries(parsed) : [];
  const type = entry?.[0] ?? "contentBlockDelta";
  const payload = Buffer.from(entry ? JSON.stringify(entry[1]) : String(event));
  const messageType = type.endsWith("Exception") ? "exception" : "event";
  const headers = Buffer.concat([
    ...header(`:${messageType}-type`, type),
    ...header(":content-type", "application/json"),
    ...header(":message-type", messageType),
  ]);

  const bytes = Buffer.concat([Buffer.alloc(12), headers, payload, Buffer.alloc(4)]);
  bytes.writeUInt32BE(bytes.length, 0);
  bytes.writeUInt32BE(headers.length, 4);
  bytes.writeInt32BE(CRC32.buf(bytes.subarray(0, 8)), 8);
  bytes.writeInt32BE(CRC32.buf(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}

function header(name: string, text: string): Uint8Array[] {
  const value = Buffer.from(text);
  return [Buffer.of(name.length), Buffer.from(name), Buffer.of(STRING_HEADER, value.length >> 8, value.length), value];
}
