import { delay, firstValueFrom, from, isObservable, map, race, ReplaySubject, timer } from "rxjs";
import type { AssistantMessageEventStream, StreamFnLike } from "../../../lib/AssistantMessageEventStream.js";
import { describeError } from "../../../lib/failure.js";
import type { Model } from "../../../lib/model.js";
import type { Context, StreamOptions } from "../../../lib/request.js";
import type { ScriptedResponse } from "../script.js";
import { ANSWER, CHECKS, type Check, type Trial } from "./checks.js";

/** A `StreamFn` under test, and the backend that it talks to. */
export interface StreamFnSubject {
  readonly model: Model;
  readonly streamFn: StreamFnLike;
  /** The `requests` of the faux provider or the loopback server. With them, requests are counted and must be cancelled. */
  readonly requests?: Trial["requests"];
  /** Called after each check that made this subject. */
  close?(): unknown;
}

/** Connects the `StreamFn` under test to a new backend. `script` is the options of `createFaux` or `startLoopback`. */
export type ConnectStreamFn = (script: {
  readonly responses: () => ScriptedResponse;
}) => StreamFnSubject | PromiseLike<StreamFnSubject>;

/** Options for `verifyStreamFn`. */
export interface VerifyStreamFnOptions {
  /** How long the checks may take. They run at the same time. 4,000 by default. */
  readonly timeoutMs?: number;
}

/**
 * Runs the conformance suite. Resolves to the names of the checks that ran, or rejects with all that failed.
 *
 * Given a function, it scripts the backend for each check. Given `{ model, streamFn }`, it runs the checks that take
 * any answer.
 *
 * @example
 * await verifyStreamFn((script) => {
 *   const faux = createFaux(script);
 *   return { ...faux, streamFn: withLogging(faux.streamFn) };
 * });
 */
export async function verifyStreamFn(
  subject: ConnectStreamFn | Pick<StreamFnSubject, "model" | "streamFn">,
  { timeoutMs = 4000 }: VerifyStreamFnOptions = {},
): Promise<string[]> {
  const isScripted = typeof subject === "function";
  const connect = isScripted ? subject : () => ({ model: subject.model, streamFn: subject.streamFn });
  const checks = CHECKS.filter(({ needs }) => isScripted || needs === undefined);
  const outcomes = await Promise.allSettled(checks.map((check) => attempt(check, connect, timeoutMs)));
  const failures = outcomes.flatMap((outcome, index) =>
    outcome.status === "rejected" ? `- ${checks[index]!.name}: ${describeError(outcome.reason)}` : [],
  );
  if (failures.length === 0) return checks.map(({ name }) => name);
  throw new Error([`The StreamFn fails ${failures.length} of ${checks.length} checks:`, ...failures].join("\n"));
}

async function attempt(check: Check, connect: ConnectStreamFn, timeoutMs: number): Promise<void> {
  const subject = await connect({ responses: () => check.needs ?? check.prefers ?? ANSWER });
  const { model, streamFn, requests } = subject;
  if (typeof streamFn !== "function") throw new TypeError("Pass { model, streamFn }, or a function that makes them.");
  const context: Context = { messages: [{ role: "user", content: "Say hello in one sentence.", timestamp: 0 }] };
  const ask = (options?: StreamOptions) => {
    const response = streamFn(model, context, { maxRetries: 0, ...options });
    if (isObservable(response)) return response as AssistantMessageEventStream;
    throw new Error("it did not return an Observable; wrap it in lazyStream");
  };

  const over$ = new ReplaySubject<unknown>(1);
  const clock = timer(timeoutMs).subscribe(over$);
  // A check that is waiting on `over$` gets to say what it was waiting for first.
  const timeOut$ = over$.pipe(
    delay(0),
    map(() => {
      throw new Error(`it did not finish within ${timeoutMs} ms`);
    }),
  );
  try {
    await firstValueFrom(race(from(check.run({ context, ask, requests, over$ })), timeOut$));
  } finally {
    clock.unsubscribe();
    await subject.close?.();
  }
}
