import { Subscription, timer } from "rxjs";
import { retryDelay } from "../../lib/backoff.js";
import { failureOf } from "../../lib/failure.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { WhenReady } from "../../lib/request.js";
import { Exchange } from "../http/Exchange.js";
import { authorize, buildHttpRequest, hasCredentials, missingKeyAdvice } from "./httpRequest.js";
import type { ProviderAdapter, ProviderCall } from "./ProviderAdapter.js";
import { ResponseDecoder } from "./ResponseDecoder.js";
import { Secrets } from "./Secrets.js";

/**
 * Makes one call, with its retries, and writes the response or a failure that is safe to show to `builder`.
 * It uses no operators: a chain of them for each request would be a fifth of the memory of an open stream.
 */
export function sendCall(
  adapter: ProviderAdapter,
  call: ProviderCall,
  builder: MessageBuilder,
  whenReady: WhenReady,
): Subscription {
  const { model, options } = call;
  const lifetime = new Subscription();
  const secrets = new Secrets();
  const unauthorized = buildHttpRequest(adapter, call);
  let attempts = 0;
  let sentNoKey = false;

  async function attempt(): Promise<void> {
    attempts++;
    try {
      const request = await authorize(await unauthorized, adapter, call, secrets);
      if (lifetime.closed) return;
      sentNoKey = !hasCredentials(request);
      lifetime.add(new Exchange(request, options, new ResponseDecoder(adapter, call, builder), whenReady, retryOrFail));
    } catch (error) {
      retryOrFail(error);
    }
  }

  function retryOrFail(error: unknown): void {
    const failure = failureOf(error);
    // A stalled request may be running, and billed; and the caller has already waited as long as it said that it would.
    const mayRetry = !builder.started && !(failure.kind === "timeout" && failure.status === undefined);
    const delay = mayRetry ? retryDelay(failure, attempts, { maxAttempts: options.maxRetries }) : undefined;
    if (delay !== undefined) return lifetime.add(timer(delay).subscribe(attempt));
    const advice = failure.kind === "auth" && sentNoKey ? ` (${missingKeyAdvice(model.provider)})` : "";
    const { rawStopReason } = builder.message;
    builder.update({ rawStopReason: rawStopReason && secrets.redact(rawStopReason) });
    builder.fail(secrets.redactError(error, advice));
  }

  void attempt();
  return lifetime;
}
