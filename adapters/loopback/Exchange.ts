import { Buffer } from "node:buffer";
import type { ServerResponse } from "node:http";
import { setTimeout } from "node:timers/promises";
import { FailureError } from "../../lib/failure.js";
import type { ReplyPlan } from "../testing/planReply.js";
import { encodeReply, FORMATS } from "./encodeReply.js";
import type { WireEvent, WireFormat } from "./formats/WireFormat.js";
import type { LoopbackRequest } from "./LoopbackRequest.js";
import { sendRaw, type Chunk, type RawResponse } from "./RawResponse.js";

/** The vendor's own events, which the server frames as the API does. */
export interface EventsResponse extends Omit<RawResponse, "body"> {
  readonly events: Iterable<WireEvent>;
}

type Received = Omit<LoopbackRequest, "bytesSent" | "hungUp" | "closed">;

/** One request, and the ways to answer it. */
export class Exchange {
  readonly request: Received & { bytesSent: number; hungUp: boolean; closed: Promise<void> };
  readonly format: WireFormat;
  private readonly connection = new AbortController();
  private isCut = false;

  constructor(
    received: Received,
    private readonly response: ServerResponse,
    private readonly separateWrites: boolean | undefined,
  ) {
    this.format = FORMATS[received.api];
    const closed = new Promise<void>((resolve) =>
      response.once("close", () => {
        this.request.hungUp = !response.writableEnded && !this.isCut;
        this.connection.abort();
        resolve();
      }),
    );
    this.request = { ...received, bytesSent: 0, hungUp: false, closed };
  }

  /** Sends a scripted reply in the API's own form. */
  async sendReply(plan: ReplyPlan): Promise<void> {
    const { ending: end, delayMs, intervalMs } = plan;
    const kind = end instanceof FailureError ? end.failure.kind : undefined;
    const ending = end === "stall" ? "stall" : kind === "network" ? "cut" : "end";
    // Vendors answer 200 before they filter a response or garble an event.
    const starts = plan.starts || kind === "content_filter" || kind === "protocol";
    if (starts) {
      const { api, modelId, index } = this.request;
      const events = encodeReply(api, { ...plan, starts }, modelId, index + 1);
      return this.sendEvents({ events, ending, delayMs, intervalMs });
    }
    if (delayMs) await setTimeout(delayMs, undefined, { signal: this.connection.signal });
    if (ending === "cut") this.cut();
    else if (end instanceof FailureError) await this.sendError(end);
  }

  /** Sends an HTTP error in the API's own form. */
  sendError(error: FailureError): Promise<void> {
    const { kind, status = kind === "timeout" ? 408 : 500, retryAfterMs } = error.failure;
    const { body, headers } = this.format.refuse(error, status);
    const retryAfter = retryAfterMs !== undefined && {
      "retry-after": `${Math.ceil(retryAfterMs / 1000)}`,
      "retry-after-ms": `${retryAfterMs}`,
    };
    return this.sendRaw({
      status,
      headers: { "content-type": "application/json", ...retryAfter, ...headers },
      body: JSON.stringify(body),
    });
  }

  /** Sends the vendor's events, each in a frame. */
  sendEvents({ events, ...raw }: EventsResponse): Promise<void> {
    return this.sendRaw({ ...raw, body: framed(events, this.format) });
  }

  /** Sends a response as it is. */
  async sendRaw(raw: RawResponse): Promise<void> {
    const { response, request, separateWrites } = this;
    const count = (chunk: Chunk) => (request.bytesSent += Buffer.byteLength(chunk));
    response.setHeader("content-type", this.format.contentType);
    await sendRaw(response, { separateWrites, ...raw }, this.connection.signal, count);
    if (raw.ending === "cut") this.cut();
    else if (raw.ending !== "stall") response.end();
  }

  /** Breaks the connection once all that was written has left, so that the client always gets the same bytes. */
  cut(): void {
    this.isCut = true;
    this.response.socket?.destroySoon();
  }
}

function* framed(events: Iterable<WireEvent>, format: WireFormat): Generator<Chunk> {
  for (const event of events) yield format.frame(event);
}
