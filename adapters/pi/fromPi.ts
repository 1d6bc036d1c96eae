import { Observable } from "rxjs";
import type { StreamFn } from "../../lib/AssistantMessageEventStream.js";
import type { AssistantMessageEvent } from "../../lib/events.js";
import { describeError, FailureError, failureOf } from "../../lib/failure.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import { DEFAULT_IDLE_TIMEOUT_MS, Watchdog } from "../http/Watchdog.js";
import type { ProviderCall } from "../provider/ProviderAdapter.js";
import { Secrets } from "../provider/Secrets.js";
import { streamCall } from "../provider/streamCall.js";
import { piError } from "./piError.js";
import { PiReader } from "./PiReader.js";
import { toPiContext, toPiModel } from "./piRequest.js";

/** One of Pi's stream functions, such as `streamSimple`. The types are loose so that any version of Pi fits. */
export type PiStreamFn = (
  model: never,
  context: never,
  options: { readonly signal: AbortSignal; readonly apiKey?: string },
) => AsyncIterable<{ readonly type: string }> | PromiseLike<AsyncIterable<{ readonly type: string }>>;

/**
 * Makes a `StreamFn` of one of Pi's, which brings all of Pi's providers to Rx: lazy, shared, cancelled by
 * unsubscribing, with snapshots that never change and a `failure` on each failed message.
 *
 * @example
 * import { streamSimple } from "@earendil-works/pi-ai/compat";
 * agentLoop(prompts, context, { model, streamFn: fromPi(streamSimple) });
 */
export function fromPi(piStream: PiStreamFn): StreamFn {
  return (model, context, options) =>
    streamCall(
      (call, builder) => callPi(piStream, call, builder).subscribe({ error: (error: unknown) => builder.fail(error) }),
      model,
      context,
      options,
    );
}

function callPi(piStream: PiStreamFn, call: ProviderCall, builder: MessageBuilder): Observable<never> {
  return new Observable<never>((subscriber) => {
    const { apiKey: key, reasoning, idleTimeoutMs = DEFAULT_IDLE_TIMEOUT_MS, ...others } = call.options;
    const controller = new AbortController();
    const watchdog = new Watchdog();
    const secrets = new Secrets();
    let isDone = false;

    const read = async (): Promise<void> => {
      if (call.responseFormat) throw new FailureError("invalid_request", "Pi has no responseFormat option.");
      const apiKey = typeof key === "function" ? await key() : key;
      if (subscriber.closed) return;
      secrets.add(apiKey ?? "");
      secrets.addFrom({ ...call.model.headers, ...others.headers });
      const { signal } = controller;
      const options = { ...others, apiKey, signal, reasoning: reasoning === "off" ? undefined : reasoning };
      const reader = new PiReader(builder);
      for await (const event of await piStream(toPiModel(call.model) as never, toPiContext(call) as never, options)) {
        if (subscriber.closed) return;
        watchdog.feed();
        isDone = event.type === "done";
        reader.read(event as AssistantMessageEvent);
      }
      throw new FailureError("protocol", "Pi's stream ended early, without a done or error event.");
    };

    watchdog.watch(idleTimeoutMs, () =>
      subscriber.error(new FailureError("timeout", `The request timed out: Pi was silent for ${idleTimeoutMs} ms.`)),
    );
    read().catch((error: unknown) => {
      if (subscriber.closed) return;
      subscriber.error(
        secrets.redactError(failureOf(error).kind === "unknown" ? piError(describeError(error)) : error),
      );
    });
    return () => {
      watchdog.stop();
      // After a normal end, aborting would only cost Pi its connection.
      if (!isDone) controller.abort();
    };
  });
}
