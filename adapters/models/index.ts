export { getModel } from "./getModel.js";
export { getProviders, type ProviderInfo } from "./providers.js";
