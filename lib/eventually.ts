import { from, isObservable, mergeMap, of, type Observable } from "rxjs";
import { isPromiseLike } from "./whenReady.js";

/** What a hook may return: a value, a Promise, or an Observable, whose first value counts. */
export type Eventually<T> = T | PromiseLike<T> | Observable<T>;

/** Emits the value, at once unless it is a Promise. Unlike with `from`, an array or a string is one value. */
export function fromEventually<T>(value: Eventually<T>): Observable<T> {
  if (isObservable(value)) return value as Observable<T>;
  return isPromiseLike(value) ? from(value as PromiseLike<T>).pipe(mergeMap(fromEventually<T>)) : of(value);
}
