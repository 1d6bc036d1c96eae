import type { StreamFnLike } from "./AssistantMessageEventStream.js";

let defaultStreamFn: StreamFnLike | undefined;

/** Sets the provider for loops and sessions that are given none. Importing `rx-assistant` sets it to `stream`. */
export function setDefaultStreamFn(streamFn: StreamFnLike | undefined): void {
  defaultStreamFn = streamFn;
}

/** The provider for loops and sessions that are given none, if one is set. */
export function getDefaultStreamFn(): StreamFnLike | undefined {
  return defaultStreamFn;
}
