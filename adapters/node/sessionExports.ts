export * from "../file-store/fileStore.js";
export * from "./nodeShell.js";
