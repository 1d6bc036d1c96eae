export type { EventsResponse } from "./Exchange.js";
export type { WireEvent } from "./formats/WireFormat.js";
export type { LoopbackRequest } from "./LoopbackRequest.js";
export type { Chunk, RawResponse } from "./RawResponse.js";
export * from "./startLoopback.js";
