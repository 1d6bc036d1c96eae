export * from "./pi/fromPi.js";
export * from "./wire/fromWire.js";
export type { WireChange, WireRecord } from "./wire/records.js";
export * from "./wire/toWire.js";
