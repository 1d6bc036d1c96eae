// AWS's own codec and signer are the oracles for our frames and signatures. Nothing leaves the process.
import { BedrockRuntimeClient, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { EventStreamCodec, Int64 } from "@smithy/eventstream-codec";
import assert from "node:assert/strict";
import { test } from "node:test";
import { streamBedrock } from "rx-assistant/bedrock";

const context = { messages: [{ role: "user", content: "Grüße 🌦️" }] };
const credentials = { accessKeyId: "MADEUPKEYID", secretAccessKey: "made/up+secret", sessionToken: "made-up-token==" };
const modelAt = (baseUrl, id = "m") => ({ id, api: "bedrock-converse-stream", provider: "offline", baseUrl });

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
const everyHeaderType = {
  yes: { type: "boolean", value: true },
  no: { type: "boolean", value: false },
  byte: { type: "byte", value: -7 },
  short: { type: "short", value: 300 },
  integer: { type: "integer", value: -70_000 },
  long: { type: "long", value: Int64.fromNumber(2 ** 40) },
  binary: { type: "binary", value: new Uint8Array(300).fill(7) },
  größe: { type: "string", value: "é".repeat(200) },
  timestamp: { type: "timestamp", value: new Date(0) },
  uuid: { type: "uuid", value: "01020304-0506-0708-090a-0b0c0d0e0f10" },
};

function encode(name, payload, extraHeaders) {
  const headers = {
    ...extraHeaders,
    ":message-type": { type: "string", value: "event" },
    ":event-type": { type: "string", value: name },
  };
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
}

for (const chunkLength of [1, 7, 500, Infinity]) {
  test(`reads AWS's frames with every header type, in chunks of ${chunkLength} bytes`, async () => {
    const texts = ["a", "é🌦️", "x".repeat(3000)];
    const bytes = Buffer.concat([
      ...texts.map((text) => encode("contentBlockDelta", { contentBlockIndex: 0, delta: { text } }, everyHeaderType)),
      encode("messageStop", { stopReason: "end_turn" }),
    ]);
    const chunks = [];
    for (let at = 0; at < bytes.length; at += chunkLength) chunks.push(bytes.subarray(at, at + chunkLength));
    const fetch = async () => new Response(ReadableStream.from(chunks));
    const message = await streamBedrock(modelAt("http://127.0.0.1:1"), context, { apiKey: "made-up", fetch }).result();
    assert.deepEqual([message.stopReason, message.content], ["stop", [{ type: "text", text: texts.join("") }]]);
  });
}

/** The request that the AWS SDK would have sent, and its signer. */
async function sdkRequest(endpoint, region, modelId) {
  let request;
  const requestHandler = { handle: (sent) => ((request = sent), Promise.reject(new Error("not sent"))) };
  const client = new BedrockRuntimeClient({
    endpoint,
    region,
    credentials: { ...credentials },
    requestHandler,
    maxAttempts: 1,
    defaultsMode: "standard",
  });
  await assert.rejects(client.send(new ConverseStreamCommand({ modelId, messages: [] })), /not sent/);
  return { request, signer: await client.config.signer() };
}

for (const [baseUrl, region, id] of [
  ["https://bedrock-runtime.eu-west-3.aws.invalid", "eu-west-3", "eu.anthropic.claude-sonnet-4-5-20250929-v1:0"],
  ["https://bedrock-runtime-fips.us-gov-west-1.aws.invalid", "us-gov-west-1", "amazon.nova-pro-v1:0"],
  ["https://vpce-1.bedrock-runtime.ap-south-1.vpce.invalid", "ap-south-1", "m"],
  [
    "http://127.0.0.1:1/gateway",
    "us-west-2",
    "arn:aws:bedrock:us-west-2:123456789012:inference-profile/us.amazon.nova-pro-v1:0",
  ],
]) {
  test(`addresses and signs ${id} at ${baseUrl} as the AWS SDK does`, async () => {
    let sent;
    const fetch = async (url, init) => ((sent = { url: new URL(url), ...init }), new Response("", { status: 400 }));
    await streamBedrock(modelAt(baseUrl, id), context, { awsCredentials: credentials, fetch }).result();
    const ours = new Headers(sent.headers);
    const { request, signer } = await sdkRequest(baseUrl, region, id);
    assert.equal(sent.url.pathname, request.path);

    const signingDate = new Date(ours.get("x-amz-date").replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
    const unsigned = { ...request, headers: { host: sent.url.host }, body: sent.body };
    const { headers } = await signer.sign(unsigned, {
      signingDate,
      unsignableHeaders: new Set(["x-amz-content-sha256"]),
    });
    assert.equal(ours.get("authorization"), headers.authorization);
    assert.equal(ours.get("x-amz-security-token"), credentials.sessionToken);
  });
}
