import { parse } from "partial-json";
import { isJsonObject, tryParseJson, type JsonObject } from "./json.js";

/**
 * Salvages an object from JSON that may be cut short or broken, for display. Gives `{}` when there is none.
 * It reads the whole text, so call it once rather than for each delta.
 */
export function parseStreamingJson(text: string | undefined): JsonObject {
  const value = text ? (tryParseJson(text) ?? salvage(text)) : undefined;
  return isJsonObject(value) ? value : {};
}

function salvage(text: string): unknown {
  try {
    // partial-json assigns keys, so a __proto__ key sets a prototype. The round trip leaves only plain data.
    return JSON.parse(JSON.stringify(parse(text)));
  } catch {
    return undefined;
  }
}
