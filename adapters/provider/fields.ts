import { isJsonObject, type JsonObject } from "../../lib/json.js";
import { stringifyParsed } from "../../lib/stringifyParsed.js";
import { malformed, objectsIn as checkObjects } from "./malformed.js";

const NO_FIELDS: JsonObject = {};

/** A field that holds content: a string, or "" when absent. */
export function textIn(value: unknown, field: string): string {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) return "";
  throw malformed(field);
}

/** A field that holds content: an object, or an empty one when absent. */
export function objectIn(value: unknown, field: string): JsonObject {
  if (isJsonObject(value)) return value;
  if (value === undefined || value === null) return NO_FIELDS;
  throw malformed(field);
}

/** A field that holds content: a list of objects, or an empty one when absent. */
export function objectsIn(value: unknown, field: string): readonly JsonObject[] {
  return checkObjects(value as JsonObject[] | undefined, field);
}

/** A call's arguments as JSON text. Some servers send them parsed. */
export function argumentsIn(value: unknown): string {
  if (typeof value === "string") return value;
  return value === undefined || value === null ? "" : stringifyParsed(value);
}

/** An id, name or title. Servers write a missing one as `null` or "" too. */
export function labelIn(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Whether an `error` field reports one. Some servers always send the field, with nothing in it. */
export function isError(value: unknown): boolean {
  return isJsonObject(value) ? Object.values(value).some(Boolean) : Boolean(value);
}
