import { stream } from "./adapters/provider/stream.js";
import { setDefaultStreamFn } from "./lib/defaultStreamFn.js";

setDefaultStreamFn(stream);

export { stream };
export * from "./adapters/bridges/toAgUiEvents.js";
export type { BridgeOptions } from "./adapters/bridges/toSteps.js";
export * from "./adapters/bridges/toUiMessageChunks.js";
export * from "./adapters/pi/fromPi.js";
export { toClientMessages } from "./adapters/runs/ClientFilter.js";
export * from "./adapters/runs/createRunRegistry.js";
export type { RunRequest } from "./adapters/runs/readRequest.js";
export {
  attachRun,
  startRun,
  type AttachRunOptions,
  type RemoteRun,
  type StartRunOptions,
} from "./adapters/runs/RemoteRun.js";
export type { RunHandle, RunSource, StartRun } from "./adapters/runs/RunProducer.js";
export type { RunStore } from "./adapters/runs/RunStore.js";
export { jsonEvents, type SseEvent, type SseReply } from "./adapters/sse/SseReply.js";
export * from "./adapters/sse/toMessageEvents.js";
export * from "./adapters/sse/toSseResponse.js";
export type { CompactRecord } from "./adapters/wire/compactRecords.js";
export * from "./adapters/wire/fromWire.js";
export type { WireChange, WireRecord } from "./adapters/wire/records.js";
export * from "./adapters/wire/toCompactWire.js";
export * from "./adapters/wire/toWire.js";
export * from "./operators/index.js";
