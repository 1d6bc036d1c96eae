import { isJsonObject, tryParseJson } from "../../lib/json.js";
import { malformed } from "../provider/fields.js";
import type { FrameDecoder } from "../provider/ProviderAdapter.js";
import { providerError } from "../provider/providerError.js";
import { EventStreamDecoder } from "./EventStreamDecoder.js";

/** Others are skipped unread, since their payloads need not be JSON. */
const KNOWN_EVENTS = new Set([
  "messageStart",
  "contentBlockStart",
  "contentBlockDelta",
  "contentBlockStop",
  "messageStop",
  "metadata",
]);

/** The status that each exception has as a response, which says more surely than its wording what kind it is. */
const STATUSES = new Map([
  ["validationexception", 400],
  ["accessdeniedexception", 403],
  ["modeltimeoutexception", 408],
  ["modelstreamerrorexception", 424],
  ["throttlingexception", 429],
  ["internalserverexception", 500],
  ["serviceunavailableexception", 503],
]);

/** Passes on the events of a ConverseStream response, and throws its exceptions. */
export function createEventDecoder(onEvent: (data: string, name: string) => void): FrameDecoder {
  return new EventStreamDecoder((headers, payload) => {
    const messageType = headers.get(":message-type") ?? "event";
    const name = headers.get(":event-type");
    if (messageType === "error") {
      throw providerError({ type: headers.get(":error-code"), message: headers.get(":error-message") });
    }
    if (messageType === "exception") throw exceptionError(headers.get(":exception-type"), payload);
    if (messageType !== "event") return;
    if (name === undefined) throw malformed(":event-type");
    if (KNOWN_EVENTS.has(name)) {
      if (payload[0] !== "{" && !isJsonObject(tryParseJson(payload))) throw malformed(name);
      onEvent(payload, name);
    } else if (name.endsWith("Exception")) {
      // The API's model lists its exceptions among the events, and some gateways frame them so.
      throw exceptionError(name, payload);
    }
  });
}

function exceptionError(type: string | undefined, payload: string): Error {
  const body = tryParseJson(payload);
  const message = isJsonObject(body) ? (body.message ?? body.Message ?? body.originalMessage) : payload;
  return providerError({ type, message: message || type, status: STATUSES.get(`${type}`.toLowerCase()) });
}
