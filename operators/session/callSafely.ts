import { isPromiseLike } from "../../lib/whenReady.js";

/** Calls `action`, and gives `onError` whatever it throws or rejects with. Returns a Promise only if `action` does. */
export function callSafely(action: () => unknown, onError: (error: unknown) => void): PromiseLike<unknown> | undefined {
  try {
    const result = action();
    return isPromiseLike(result) ? result.then(undefined, onError) : undefined;
  } catch (error) {
    return void onError(error);
  }
}
