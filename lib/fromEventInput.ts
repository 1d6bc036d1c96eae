import { defer, from, isObservable, map, mergeMap, of, type Observable } from "rxjs";
import { AssistantMessageEventStream, type EventInput } from "./AssistantMessageEventStream.js";
import type { AssistantMessageEvent } from "./events.js";
import { FailureError } from "./failure.js";
import { fromAsyncIterable, isAsyncIterable } from "./fromAsyncIterable.js";
import { isJsonObject } from "./json.js";
import type { WhenReady } from "./request.js";
import { SnapshotCopier } from "./SnapshotCopier.js";
import { isPromiseLike } from "./whenReady.js";

/** The events of whatever a provider returned, made immutable. It errors or ends early if the input does. */
export function fromEventInput(input: EventInput, whenReady?: WhenReady): Observable<AssistantMessageEvent> {
  if (input instanceof AssistantMessageEventStream) return input;
  if (isPromiseLike(input)) {
    return from(input as PromiseLike<EventInput>).pipe(mergeMap((source) => fromEventInput(source, whenReady)));
  }
  return defer(() => {
    const copier = new SnapshotCopier();
    return valuesOf(input, whenReady).pipe(map((event) => copier.copy(event as AssistantMessageEvent)));
  });
}

function valuesOf(input: unknown, whenReady: WhenReady | undefined): Observable<unknown> {
  if (isObservable(input)) return input;
  if (isAsyncIterable(input)) return fromAsyncIterable(input, whenReady);
  // A Promise of one event is an ObservableInput too.
  if (isJsonObject(input) && "type" in input) return of(input);
  if (typeof input === "object" && input !== null) return from(input as Iterable<unknown>);
  throw new FailureError("protocol", `The provider returned ${String(input)} instead of a stream of events.`);
}
