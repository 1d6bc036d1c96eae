export type { Eventually } from "../lib/eventually.js";
export type * from "../lib/tools.js";
export type * from "./agent/options.js";
export * from "./agentLoop.js";
export * from "./defineTool.js";
export * from "./toAgentEvents.js";
export * from "./toObject.js";
export * from "./withFallback.js";
export { withRetry } from "./withRetry.js";
