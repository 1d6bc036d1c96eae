export type * from "../lib/sessionMessages.js";
export { reduceState } from "../lib/sessionReducer.js";
export * from "../lib/sessionState.js";
export type { Compactor, RunEvent, SessionEventsOptions } from "./session/RunSupervisor.js";
export type * from "./session/Session.js";
export { toSessionEvents } from "./toSessionEvents.js";
export * from "./toState.js";
