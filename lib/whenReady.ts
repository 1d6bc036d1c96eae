import type { WhenReady } from "./request.js";

/** Whether a value is a Promise, of any realm or library. */
export function isPromiseLike(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Ready when both are. */
export function bothReady(first: WhenReady, second: WhenReady | undefined): WhenReady {
  if (!second) return first;
  return () => {
    const a = first();
    const b = second();
    return a && b ? Promise.all([a, b]) : (a ?? b);
  };
}
