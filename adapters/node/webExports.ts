export * from "../sse/writeSse.js";
