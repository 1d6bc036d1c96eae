import { AwsV4Signer } from "aws4fetch";
import { FailureError } from "../../lib/failure.js";
import type { AwsCredentials } from "../../lib/request.js";
import { readEnvironment } from "../provider/keyVariables.js";
import type { ProviderAdapter, ProviderCall } from "../provider/ProviderAdapter.js";

/** Covers FIPS, dual-stack and VPC endpoints too. */
const REGION_IN_HOST = /(?:^|\.)bedrock-runtime(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\./;
const REGION_IN_ARN = /^arn:[\w-]+:\w+:([a-z0-9-]+):/;

/** Signs a request with SigV4, if there are credentials in the options or the environment. Nothing else is searched. */
export const sign: NonNullable<ProviderAdapter["sign"]> = async ({ url, headers, body }, call) => {
  const credentials = await credentialsFor(call);
  if (!credentials) return undefined;
  const { accessKeyId, secretAccessKey, sessionToken } = credentials;
  const region =
    credentials.region ??
    REGION_IN_HOST.exec(url.hostname)?.[1] ??
    REGION_IN_ARN.exec(call.model.id)?.[1] ??
    readEnvironment("AWS_REGION") ??
    readEnvironment("AWS_DEFAULT_REGION") ??
    "us-east-1";
  const signed = await new AwsV4Signer({
    method: "POST",
    url: url.href,
    // AWS demands that these be signed. Any others are left free for proxies to change.
    headers: Object.entries(headers).filter(([name]) => name.startsWith("x-amz")),
    body,
    service: "bedrock",
    region,
    accessKeyId,
    secretAccessKey,
    sessionToken,
  }).sign();
  const added: Record<string, string> = {};
  signed.headers.forEach((value, name) => (added[name] = value));
  return { headers: added, secrets: [accessKeyId, secretAccessKey, sessionToken ?? ""] };
};

async function credentialsFor({
  model,
  options: { awsCredentials },
}: ProviderCall): Promise<AwsCredentials | undefined> {
  if (awsCredentials) return checked(typeof awsCredentials === "function" ? await awsCredentials() : awsCredentials);
  // By provider, as for keys, so that another server which speaks this API never sees the session token.
  const accessKeyId = model.provider === "amazon-bedrock" && readEnvironment("AWS_ACCESS_KEY_ID");
  if (!accessKeyId) return undefined;
  const secretAccessKey = readEnvironment("AWS_SECRET_ACCESS_KEY");
  if (!secretAccessKey) throw new FailureError("auth", "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not.");
  return checked({ accessKeyId, secretAccessKey, sessionToken: readEnvironment("AWS_SESSION_TOKEN") });
}

/** Values that were read from a file often end in a newline. */
function checked(credentials: AwsCredentials | undefined): AwsCredentials {
  if (!credentials?.accessKeyId || !credentials.secretAccessKey) {
    throw new FailureError("auth", "awsCredentials needs both accessKeyId and secretAccessKey.");
  }
  const [accessKeyId, secretAccessKey] = [credentials.accessKeyId.trim(), credentials.secretAccessKey.trim()];
  const sessionToken = credentials.sessionToken?.trim();
  // The platform's own complaint about such a header would quote it.
  if (/[^!-~]/.test(accessKeyId + (sessionToken ?? ""))) {
    throw new FailureError("auth", "The AWS credentials hold a space or another character that AWS never issues.");
  }
  return { accessKeyId, secretAccessKey, sessionToken, region: credentials.region };
}
