import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { describeError, FailureError } from "../../lib/failure.js";
import { isJsonObject, tryParseJson, type JsonObject } from "../../lib/json.js";
import type { KnownApi, Model } from "../../lib/model.js";
import { createPlanner, responseTo } from "../testing/planReply.js";
import type { Pacing, Script, ScriptedResponse } from "../testing/script.js";
import { FORMATS } from "./encodeReply.js";
import { Exchange, type EventsResponse } from "./Exchange.js";
import { promptOf, routeOf, type LoopbackRequest } from "./LoopbackRequest.js";
import type { RawResponse } from "./RawResponse.js";
import { refusalOf } from "./strict/refusalOf.js";

/** A response that is written by hand. */
export interface HandledResponse {
  handle(response: ServerResponse, request: LoopbackRequest): unknown;
}

/** What the loopback server says to one request. */
export type LoopbackResponse = ScriptedResponse | EventsResponse | RawResponse | HandledResponse;

/** Options for `startLoopback`. */
export interface LoopbackOptions extends Pacing, Pick<RawResponse, "separateWrites"> {
  readonly responses: Script<LoopbackRequest, LoopbackResponse>;
  /** By default, any free port. */
  readonly port?: number;
  /** Lets pages call the server: from this origin, or with `true` from any. */
  readonly cors?: boolean | string;
  /** Says why a request is refused with a 400. By default, what the vendor would refuse; `false` accepts anything. */
  readonly check?: false | ((api: KnownApi, body: JsonObject) => string | undefined);
}

/** A running loopback server. */
export interface Loopback {
  /** Such as `http://127.0.0.1:41234`. */
  readonly url: string;
  readonly requests: readonly LoopbackRequest[];
  /** How many connections have been accepted. */
  readonly connections: number;
  /** A model that points at this server. Its provider is `loopback`, so no key is taken from the environment. */
  model(api?: KnownApi, fields?: Partial<Model>): Model;
  /** Stops the server and closes its connections. */
  close(): Promise<void>;
}

/** The APIs that the loopback server speaks. */
export const LOOPBACK_APIS = Object.keys(FORMATS) as readonly KnownApi[];

const MAX_REQUEST_BYTES = 256 * 1024 * 1024;

/**
 * Starts an HTTP server on 127.0.0.1 that answers from a script, in the wire format that each request's path asks for.
 *
 * @example
 * const server = await startLoopback({ responses: [rateLimit(100), "Hello"] });
 * const message = await stream(server.model("openai-responses"), context).result();
 * await server.close();
 */
export async function startLoopback(options: LoopbackOptions): Promise<Loopback> {
  const { responses, cors, check = refusalOf } = options;
  const requests: LoopbackRequest[] = [];
  const plan = createPlanner(options);
  let connections = 0;

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { url: path = "", method = "", headers } = incoming;
    if (cors) allowOrigin(cors, incoming, response);
    if (method === "OPTIONS") return response.writeHead(204).end();
    const route = routeOf(path);
    if (!route) return response.writeHead(404, { "content-type": "text/plain" }).end(`No API has the path ${path}.`);
    const bodyText = await readText(incoming);
    if (bodyText === undefined)
      return response.writeHead(413, { connection: "close" }).end("The request is too large.");

    const { api } = route;
    const json = tryParseJson(bodyText);
    const body = isJsonObject(json) ? json : {};
    const refusal = check === false ? undefined : body === json ? check(api, body) : "The body is not a JSON object.";
    const modelId = route.modelId ?? `${body.model}`;
    const received = { api, modelId, method, path, headers, body, bodyText, prompt: promptOf(body), refusal };
    const exchange = new Exchange({ index: requests.length, ...received }, response, options.separateWrites);
    requests.push(exchange.request);

    // A 400, which no client retries, also reports a mistake in the script.
    const refuse = (why: string) => exchange.sendError(new FailureError("invalid_request", why, { status: 400 }));
    if (refusal !== undefined) return refuse(refusal);
    try {
      return await answer(exchange, response);
    } catch (error) {
      return response.headersSent || response.destroyed ? exchange.cut() : refuse(describeError(error));
    }
  }

  async function answer(exchange: Exchange, response: ServerResponse): Promise<unknown> {
    const { request, format } = exchange;
    const scripted = await responseTo(responses, request);
    if (typeof scripted === "object" && scripted !== null) {
      if ("handle" in scripted) return scripted.handle(response, request);
      if ("body" in scripted) return exchange.sendRaw(scripted);
      if ("events" in scripted) return exchange.sendEvents(scripted);
    }
    return exchange.sendReply(plan(scripted, request.bodyText.length, format.wording));
  }

  // No keep-alive time-out: on a busy machine it would race with a client that reuses its connection.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    serve(incoming, response).catch((error: unknown) =>
      response.headersSent ? response.destroy() : response.writeHead(400).end(describeError(error)),
    );
  });
  server.on("connection", () => connections++);
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    requests,
    get connections() {
      return connections;
    },
    model(api = "anthropic-messages", fields) {
      if (!LOOPBACK_APIS.includes(api)) throw new TypeError(`"${api}" is not one of ${LOOPBACK_APIS.join(", ")}.`);
      return { id: "loopback", api, provider: "loopback", baseUrl: url + FORMATS[api].basePath, ...fields };
    },
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function allowOrigin(cors: true | string, { headers }: IncomingMessage, response: ServerResponse): void {
  response.setHeader("access-control-allow-origin", cors === true ? "*" : cors);
  // A wildcard would not cover `authorization`.
  response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "*");
  response.setHeader("access-control-expose-headers", "*");
}

async function readText(incoming: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    if ((size += chunk.length) > MAX_REQUEST_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
