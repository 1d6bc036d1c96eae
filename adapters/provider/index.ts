export { createProviderStream } from "./createProviderStream.js";
export type * from "./ProviderAdapter.js";
export { providerError } from "./providerError.js";
