import { finalize } from "rxjs";
import { Gate } from "./Gate.js";
import { formatBatch, readWithHeartbeats, SSE_HEADERS, type SseReply } from "./SseReply.js";

/** The part of Node's `ServerResponse`, for HTTP/1 or 2, that `writeSse` uses. */
export interface NodeResponse {
  readonly destroyed: boolean;
  writeHead(status: number, headers: Record<string, string>): unknown;
  write(text: string): boolean;
  end(): unknown;
  destroy(): unknown;
  on(event: "drain" | "close", listener: () => void): unknown;
}

/**
 * Sends a reply on a Node response, for `node:http`, Express or Fastify's `reply.raw`, no faster than the client reads.
 * Resolves when the reply is over or the client has left.
 *
 * @example
 * app.all("/chat", (req, res) => writeSse(res, runs.handle(req, { start })));
 */
export async function writeSse(response: NodeResponse, reply: SseReply | PromiseLike<SseReply>): Promise<void> {
  let isClosed = response.destroyed;
  response.on("close", () => (isClosed = true));
  const resolved = await reply;
  if (isClosed) return;

  const gate = new Gate();
  response.on("drain", () => gate.open());
  response.writeHead(resolved.status, { ...SSE_HEADERS });
  await new Promise<void>((resolve) => {
    const subscription = readWithHeartbeats(resolved, gate.whenReady)
      .pipe(finalize(resolve))
      .subscribe({
        next: (events) => response.write(formatBatch(events)) || gate.close(),
        error: () => response.destroy(),
        complete: () => response.end(),
      });
    response.on("close", () => subscription.unsubscribe());
  });
}
