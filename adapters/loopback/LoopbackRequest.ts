import type { IncomingHttpHeaders } from "node:http";
import { unescape } from "node:querystring";
import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { KnownApi } from "../../lib/model.js";
import { FORMATS } from "./encodeReply.js";

/** A request that the loopback server received. */
export interface LoopbackRequest {
  /** Its place among the requests, from 0. */
  readonly index: number;
  readonly api: KnownApi;
  readonly modelId: string;
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** Empty if the body was not a JSON object. */
  readonly body: JsonObject;
  readonly bodyText: string;
  /** The text of the last message. */
  readonly prompt: string;
  /** Why the vendor would have refused it, if so. The server then answered 400. */
  readonly refusal: string | undefined;
  /** How much of the response body has been handed to the socket. */
  readonly bytesSent: number;
  /** Whether the client closed the connection before the response had ended. */
  readonly hungUp: boolean;
  /** Resolves when the response is over, however it ended. */
  readonly closed: Promise<void>;
}

/** The API that a path belongs to, and the model's id if the path has it. */
export function routeOf(path: string): { api: KnownApi; modelId: string | undefined } | undefined {
  const [pathname = ""] = path.split("?");
  for (const [api, { route }] of Object.entries(FORMATS)) {
    const match = route.exec(pathname);
    if (match) return { api: api as KnownApi, modelId: match[1] && unescape(match[1]) };
  }
  return undefined;
}

/** The text of the last message in a request of any API. */
export function promptOf(body: JsonObject): string {
  const history = body.messages ?? body.input ?? body.contents;
  return textIn(Array.isArray(history) ? history.at(-1) : history, 0);
}

// No API nests a message's text deeper, and a hostile body cannot overflow the stack.
const MAX_TEXT_DEPTH = 8;
const TEXT_FIELDS = ["text", "content", "parts", "output", "error", "toolResult", "functionResponse", "response"];

function textIn(value: unknown, depth: number): string {
  if (typeof value === "string") return value;
  if (depth > MAX_TEXT_DEPTH) return "";
  const children = Array.isArray(value) ? value : isJsonObject(value) ? TEXT_FIELDS.map((field) => value[field]) : [];
  return children.map((child) => textIn(child, depth + 1)).join("");
}
