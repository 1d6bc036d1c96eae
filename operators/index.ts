export * from "../lib/index.js";
export * from "./agentExports.js";
export * from "./ofType.js";
export * from "./sessionExports.js";
export * from "./throttleRender.js";
export * from "./toText.js";
