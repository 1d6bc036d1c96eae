export * from "./adapters/webExports.js";
export * from "./operators/index.js";
