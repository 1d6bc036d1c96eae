export { createFaux, type Faux, type FauxOptions, type FauxRequest } from "./createFaux.js";
export * from "./script.js";
