import { tryParseJson, type JsonObject } from "../../../lib/json.js";
import type { WireEvent } from "./WireFormat.js";

/** The content type of server-sent events. */
export const SSE = "text/event-stream; charset=utf-8";

/** An event as a `data` line alone. */
export function dataFrame(event: WireEvent, lineEnd = "\n"): string {
  return `data: ${typeof event === "string" ? event : JSON.stringify(event)}${lineEnd}${lineEnd}`;
}

/** An event that is named after its `type`. */
export function namedFrame(event: WireEvent): string {
  const type = (typeof event === "string" ? (tryParseJson(event) as JsonObject | undefined) : event)?.type;
  return type ? `event: ${type}\n${dataFrame(event)}` : dataFrame(event);
}
