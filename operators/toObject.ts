import type { StandardSchemaV1 } from "@standard-schema/spec";
import { catchError, defer, map, Observable, of, Subscription, throwError, type OperatorFunction } from "rxjs";
import type { AgentEndEvent } from "../lib/agentEvents.js";
import { deltaOf, type AnyEvent } from "../lib/anyEvent.js";
import { isTerminalEvent, messageOf } from "../lib/events.js";
import { fromEventually } from "../lib/eventually.js";
import { abortedError, describeError, FailureError, failureOf, type Failure } from "../lib/failure.js";
import { JsonPreview, withoutFence } from "../lib/JsonPreview.js";
import { hasFailed, textOf, type AssistantMessage } from "../lib/messages.js";
import type { Schema } from "../lib/schema.js";
import { subscribeWithin } from "../lib/subscribeWithin.js";
import { validate } from "../lib/validate.js";

/** A value that is still being written: any field may be missing, and any string cut short. */
export type Growing<T> = T extends string
  ? string
  : T extends readonly (infer TItem)[]
    ? readonly Growing<TItem>[]
    : T extends object
      ? { readonly [K in keyof T]?: Growing<T[K]> }
      : T;

/** Why there is no value. `message` is the response, if one came. */
export interface ObjectError {
  readonly type: "error";
  readonly errorMessage: string;
  readonly failure: Failure;
  readonly message?: AssistantMessage;
}

/** What `toObject` emits: any number of `partial`, then one `done` or `error`. */
export type ObjectEvent<TValue, TWritten = TValue> =
  | { readonly type: "partial"; readonly value: Growing<TWritten> }
  | { readonly type: "done"; readonly value: TValue; readonly message: AssistantMessage }
  | ObjectError;

/**
 * Reads the answer as JSON, from any layer. Emits the value each time that it grows, unchecked; then the value as
 * `schema` outputs it, or an error value; then completes. Each response of a run starts afresh, and the last is judged.
 *
 * It does not ask for JSON: pass the same schema as the request's `responseFormat`. With JSON Schema, name the type
 * yourself: `toObject<Recipe>(schema)`.
 *
 * @example
 * stream(model, context, { responseFormat: recipe }).pipe(toObject(recipe)).subscribe(render);
 */
export function toObject<TValue = unknown, TWritten = TValue>(
  schema: StandardSchemaV1<TWritten, TValue> | object,
): OperatorFunction<AnyEvent, ObjectEvent<TValue, TWritten>> {
  return (source) =>
    new Observable<ObjectEvent<unknown>>((subscriber) => {
      const reading = new Subscription();
      let preview = new JsonPreview();
      let response: AssistantMessage | undefined;
      let cutShort: AgentEndEvent["reason"];

      const conclude = (getOutcome: () => Observable<ObjectEvent<unknown>>): void => {
        reading.unsubscribe();
        defer(getOutcome)
          .pipe(catchError((error: unknown) => of(errorOf(error, response))))
          .subscribe(subscriber);
      };
      const finish = (): void => conclude(() => judge(schema, response, cutShort));
      const receive = (event: AnyEvent): void => {
        const delta = deltaOf(event);
        if (delta) {
          const value = delta.type === "text_delta" ? preview.push(delta.delta) : undefined;
          if (value !== undefined) subscriber.next({ type: "partial", value });
        } else if (event.type === "start" || (event.type === "message_start" && event.message.role === "assistant")) {
          preview = new JsonPreview();
          response = undefined;
        } else if (event.type === "message_end" && event.message.role === "assistant") {
          response = event.message;
        } else if (isTerminalEvent(event)) {
          response = messageOf(event);
          finish();
        } else if (event.type === "agent_end") {
          cutShort = event.reason;
          // A session may yet retry or go on, until it settles.
          if (!("willRetry" in event)) finish();
        } else if (event.type === "agent_settled") {
          finish();
        }
      };

      subscriber.add(reading);
      subscribeWithin(reading, source, {
        next: receive,
        error: (error: unknown) => conclude(() => throwError(() => error)),
        complete: finish,
      });
    }) as Observable<ObjectEvent<TValue, TWritten>>;
}

function judge(
  schema: Schema,
  message: AssistantMessage | undefined,
  cutShort: AgentEndEvent["reason"],
): Observable<ObjectEvent<unknown>> {
  if (!message || cutShort === "aborted" || message.stopReason === "aborted") throw abortedError();
  if (hasFailed(message)) {
    throw new FailureError(
      message.failure?.kind ?? "unknown",
      message.errorMessage ?? "The request failed.",
      message.failure,
    );
  }
  if (message.stopReason === "length") throw badAnswer("The answer was cut short by the token limit.");
  if (cutShort === "maxTurns") throw badAnswer("The run reached maxTurns before the model answered.");
  if (message.stopReason === "toolUse") throw badAnswer("The model called a tool instead of answering.");
  return fromEventually(validate(schema, parse(textOf(message)))).pipe(
    map((verdict) => {
      if (verdict.problems !== undefined) throw badAnswer(`The answer does not match the schema:\n${verdict.problems}`);
      return { type: "done", value: verdict.value, message };
    }),
  );
}

function parse(text: string): unknown {
  try {
    return JSON.parse(withoutFence(text));
  } catch (error) {
    throw badAnswer(`The answer is not valid JSON: ${describeError(error)}`);
  }
}

function badAnswer(why: string): FailureError {
  return new FailureError("protocol", why);
}

function errorOf(error: unknown, message: AssistantMessage | undefined): ObjectError {
  return { type: "error", errorMessage: describeError(error), failure: failureOf(error), ...(message && { message }) };
}
