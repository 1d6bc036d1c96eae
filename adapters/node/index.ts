export * from "./consumerExports.js";
export * from "./sessionExports.js";
export * from "./webExports.js";
