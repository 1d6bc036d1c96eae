import { asyncScheduler } from "rxjs";

/** The time in milliseconds: the wall clock, or virtual time inside `TestScheduler.run`. */
export function now(): number {
  return asyncScheduler.now();
}
