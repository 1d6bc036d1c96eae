import { defer, mergeMap, retry, throwError, timer, type Observable } from "rxjs";
import { retryDelay } from "../../lib/backoff.js";
import { describeError, FailureError, failureOf } from "../../lib/failure.js";
import type { MessageBuilder } from "../../lib/MessageBuilder.js";
import type { WhenReady } from "../../lib/request.js";
import { exchange } from "../http/exchange.js";
import type { HttpRequest } from "../http/Send.js";
import { authorize, buildHttpRequest, hasCredentials, missingKeyAdvice } from "./httpRequest.js";
import type { ProviderAdapter, ProviderCall } from "./ProviderAdapter.js";
import { ResponseDecoder } from "./ResponseDecoder.js";
import { Secrets } from "./Secrets.js";

/** Makes one call, with its retries, and writes the response to `builder`. It errors with what is safe to show. */
export function sendCall(
  adapter: ProviderAdapter,
  call: ProviderCall,
  builder: MessageBuilder,
  whenReady: WhenReady,
): Observable<never> {
  const { model, options } = call;
  const secrets = new Secrets();
  let sentNoKey = false;

  const send = (request: HttpRequest): Observable<never> => {
    sentNoKey = !hasCredentials(request);
    return exchange(request, new ResponseDecoder(adapter, call, builder), whenReady, options);
  };
  const retryOrFail = (error: unknown, attempt: number): Observable<0> => {
    const failure = failureOf(error);
    // A stalled request may be running, and billed; and the caller has already waited as long as it said that it would.
    const hasStalled = failure.kind === "timeout" && failure.status === undefined;
    const delay =
      builder.started || hasStalled ? undefined : retryDelay(failure, attempt, { maxAttempts: options.maxRetries });
    if (delay !== undefined) return timer(delay);
    if (failure.kind !== "auth" || !sentNoKey) return throwError(() => secrets.redact(error));
    const advised = `${describeError(error)} (${missingKeyAdvice(model.provider)})`;
    return throwError(() => secrets.redact(new FailureError("auth", advised, failure)));
  };

  return defer(() => buildHttpRequest(adapter, call)).pipe(
    mergeMap((request) =>
      defer(() => authorize(request, adapter, call, secrets)).pipe(mergeMap(send), retry({ delay: retryOrFail })),
    ),
  );
}
