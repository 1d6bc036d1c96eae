import { stream } from "./adapters/provider/stream.js";
import { setDefaultStreamFn } from "./lib/defaultStreamFn.js";

setDefaultStreamFn(stream);

export { stream };
export * from "./adapters/webExports.js";
export * from "./operators/index.js";
