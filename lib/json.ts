/** A JSON object whose fields have not been checked. */
export type JsonObject = { readonly [key: string]: unknown };

/** Whether `value` is an object with named fields, rather than an array, `null` or a primitive. */
export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parses JSON, giving `undefined` for text that is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
