export { createFaux, type Faux, type FauxOptions, type FauxRequest } from "./createFaux.js";
export * from "./script.js";
export type { Layer, LayerEvents } from "./layers.js";
export { diagramOf } from "./marbles/symbols.js";
export * from "./matchers.js";
export { ProtocolViolation, type ProtocolRule } from "./protocol/ProtocolViolation.js";
export * from "./protocol/verifyProtocol.js";
export * from "./marbles/diagrams.js";
export * from "./marbles/runMarbles.js";
