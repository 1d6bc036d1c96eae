export { createProviderStream } from "./createProviderStream.js";
export type * from "./ProviderAdapter.js";
export { providerError } from "./providerError.js";
export { PLAIN_CALL_IDS, type HistoryRules } from "../history/HistoryRules.js";
export { repairHistory } from "../history/repairHistory.js";
