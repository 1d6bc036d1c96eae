import { FailureError } from "../../lib/failure.js";
import type { StreamOptions } from "../../lib/request.js";
import { stringifyWellFormed } from "./stringifyWellFormed.js";
import type { HttpRequest } from "../http/Send.js";
import { isVendorUrl, keyVariableOf, readEnvironment } from "./keyVariables.js";
import type { ProviderAdapter, ProviderCall } from "./ProviderAdapter.js";
import type { Secrets } from "./Secrets.js";

const CREDENTIAL_HEADERS = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];

/** The request for a call, without its credentials. It is made once, however many attempts follow. */
export async function buildHttpRequest(adapter: ProviderAdapter, call: ProviderCall): Promise<HttpRequest> {
  const { model, options } = call;
  const { path, headers, body } = adapter.buildRequest(call);
  const url = urlOf(model.baseUrl, path);
  const replacement = options.onPayload && (await options.onPayload(body, model));
  return {
    url,
    headers: mergeHeaders({ "content-type": "application/json" }, headers, model.headers, options.headers),
    body: stringifyWellFormed(typeof replacement === "object" && replacement ? replacement : body),
  };
}

/** Adds the credentials for one attempt, since a token or a signature may expire between two. */
export async function authorize(
  request: HttpRequest,
  adapter: ProviderAdapter,
  call: ProviderCall,
  secrets: Secrets,
): Promise<HttpRequest> {
  const { model, options } = call;
  const given = typeof options.apiKey === "function" ? await options.apiKey() : options.apiKey;
  if (given && typeof given !== "string") {
    throw new FailureError("invalid_request", "apiKey must be a string, or a function that gives one.");
  }
  const useEnvironment = given === undefined && !(adapter.sign && options.awsCredentials);
  // A key that was read from a file often ends in a newline.
  const apiKey = (useEnvironment ? readEnvironment(keyVariableOf(model.provider)) : given)?.trim();
  const signed = apiKey ? undefined : await adapter.sign?.(request, call);
  secrets.add(apiKey ?? "", ...(signed?.secrets ?? []));
  const credentials = apiKey ? adapter.authHeaders(apiKey, call) : signed?.headers;
  const authorized = {
    ...request,
    headers: mergeHeaders(request.headers, credentials, model.headers, options.headers),
  };
  secrets.addFrom(authorized.headers, authorized.url);
  if (!hasCredentials(authorized) && isVendorUrl(model.provider, request.url)) {
    throw new FailureError("auth", missingKeyAdvice(model.provider));
  }
  return authorized;
}

/** Whether a request carries a key in any of the usual places. */
export function hasCredentials({ url, headers }: HttpRequest): boolean {
  return CREDENTIAL_HEADERS.some((name) => name in headers) || url.searchParams.has("key");
}

/** Tells the user how to supply a key. */
export function missingKeyAdvice(provider: string): string {
  const variable = keyVariableOf(provider);
  const signing =
    provider === "amazon-bedrock" ? " To sign instead, set AWS_ACCESS_KEY_ID or pass awsCredentials." : "";
  return `No API key for ${provider}: ${variable ? `set ${variable} or ` : ""}pass apiKey.${signing}`;
}

function urlOf(baseUrl: string, path: string): URL {
  // In a page, a base URL may be relative.
  const page = globalThis.location?.href;
  const url = baseUrl && URL.canParse(baseUrl, page) ? new URL(baseUrl, page) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new FailureError(
      "invalid_request",
      "The model's baseUrl must be a URL that starts with http:// or https://.",
    );
  }
  if (url.username || url.password) {
    throw new FailureError("invalid_request", "The model's baseUrl holds credentials: pass them in headers instead.");
  }
  const query = url.search && (path.includes("?") ? "&" : "?") + url.search.slice(1);
  return new URL(url.origin + url.pathname.replace(/\/+$/, "") + path + query);
}

function mergeHeaders(...layers: StreamOptions["headers"][]): Record<string, string> {
  const merged: Record<string, string> = {};
  for (const layer of layers) {
    for (const name in layer) {
      const value = layer[name];
      if (value === null) delete merged[name.toLowerCase()];
      else if (value !== undefined) merged[name.toLowerCase()] = checkedHeader(name, `${value}`);
    }
  }
  return merged;
}

function checkedHeader(name: string, value: string): string {
  if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && !/[^\t -~\x80-\xff]/.test(value)) return value;
  throw new FailureError("invalid_request", `The header ${JSON.stringify(name)} has a character that HTTP forbids.`);
}
