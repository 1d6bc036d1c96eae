import type { Subscription } from "rxjs";
import { Gate } from "./Gate.js";
import { formatBatch, readWithHeartbeats, SSE_HEADERS, type SseReply } from "./SseReply.js";

/**
 * Sends a reply as a web `Response`, for Next.js, Hono, SvelteKit, Deno or Bun. Events are read as its body is.
 *
 * @example
 * export const POST = (request: Request) => toSseResponse(runs.handle(request, { start }));
 */
export async function toSseResponse(reply: SseReply | PromiseLike<SseReply>): Promise<Response> {
  const resolved = await reply;
  const { status } = resolved;
  return new Response(status === 204 ? null : bodyOf(resolved), { status, headers: SSE_HEADERS });
}

function bodyOf(reply: SseReply): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  const gate = new Gate();
  let subscription: Subscription | undefined;
  return new ReadableStream<Uint8Array>(
    {
      pull(controller) {
        gate.open();
        subscription ??= readWithHeartbeats(reply, gate.whenReady).subscribe({
          next: (events) => {
            gate.close();
            controller.enqueue(encoder.encode(formatBatch(events)));
          },
          error: (error: unknown) => controller.error(error),
          complete: () => controller.close(),
        });
      },
      cancel: () => subscription?.unsubscribe(),
    },
    // Nothing is read ahead, so a response that is never sent does not count as a reader of its run.
    { highWaterMark: 0 },
  );
}
