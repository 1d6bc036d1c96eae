import { FailureError } from "../../lib/failure.js";
import { commandOfQuery, END_ID, isRunId, newRunId, type RunCommand } from "./protocol.js";

/** A web `Request`, or the request of Node, Express, Fastify or Nest. Its body is never read. */
export interface RunRequest {
  readonly method?: string;
  readonly url?: string;
  readonly headers: { get(name: string): string | null } | Readonly<Record<string, string | string[] | undefined>>;
}

/** What a request asks for. */
export interface RunIntent {
  readonly runId: string;
  /** Whether the run should be started if it does not exist. */
  readonly mayStart: boolean;
  readonly command?: RunCommand;
  /** How many of the run's events the client has. */
  readonly seen: number;
  /** Goes before each event's number. It is the run's id when the URL, which a client repeats, does not name it. */
  readonly idPrefix: string;
}

/** A request that is answered with `status`. */
export function refusal(status: number, message: string): FailureError {
  const kind = status === 403 ? "auth" : status === 503 ? "overloaded" : "invalid_request";
  return new FailureError(kind, message, { status });
}

/** Gives `undefined` for a client that has seen the end, and throws a refusal for a request that makes no sense. */
export function readRequest({ method = "GET", url = "", headers }: RunRequest): RunIntent | undefined {
  const header = (name: string): string =>
    String((typeof headers.get === "function" ? headers.get(name) : (headers as never)[name]) ?? "");
  if (method !== "GET" && method !== "POST") throw refusal(405, "Runs are served for GET and POST only.");
  const lastEventId = header("last-event-id");
  if (lastEventId === END_ID) return undefined;
  const position = /^(?:([\w-]+)\.)?(\d{1,15})$/.exec(lastEventId || "0");
  if (!position) throw refusal(400, "Last-Event-ID is not the id of one of a run's events.");

  const query = new URLSearchParams(url.includes("?") ? url.slice(url.indexOf("?") + 1) : "");
  const named = query.get("run") ?? query.get("start");
  const mayStart = !query.has("run") && !lastEventId;
  const runId = named ?? position[1] ?? (mayStart ? newRunId() : "");
  if (!isRunId(runId)) throw refusal(400, "A run's id must be a random UUID, or 32 random hex digits.");
  const command = query.has("run") ? commandOfQuery(query) : undefined;
  if (command && method !== "POST") throw refusal(405, "A command must be sent with POST.");
  // Otherwise a link, an image or a crawler could start a paid request.
  if (mayStart && method === "GET" && !header("accept").includes("text/event-stream")) {
    throw refusal(406, "A GET starts a run only with the header Accept: text/event-stream.");
  }
  return { runId, mayStart, command, seen: Number(position[2]), idPrefix: named ? "" : `${runId}.` };
}
