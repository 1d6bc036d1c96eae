import { FailureError } from "../../lib/failure.js";
import { isJsonObject, type JsonObject } from "../../lib/json.js";
import { stringifyParsed } from "../../lib/stringifyParsed.js";

// Readers for the fields of an event. Where a field holds content, a wrong shape fails the response, since to skip it
// would lose part of the answer. Where it only describes the content, a wrong shape counts as absent.

const NO_FIELDS: JsonObject = {};

/** Content that is a string, or "" when absent. */
export function textIn(value: unknown, field: string): string {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) return "";
  throw malformed(field);
}

/** Content that is an object, or an empty one when absent. */
export function objectIn(value: unknown, field: string): JsonObject {
  if (isJsonObject(value)) return value;
  if (value === undefined || value === null) return NO_FIELDS;
  throw malformed(field);
}

/** Content that is a list of objects, or an empty one when absent. */
export function objectsIn<T>(value: readonly T[] | undefined, field: string): readonly T[];
export function objectsIn(value: unknown, field: string): readonly JsonObject[];
export function objectsIn(value: unknown, field: string): readonly unknown[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.every(isJsonObject)) return value;
  throw malformed(field);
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

/** An object of details, such as usage. */
export function detailsIn(value: unknown): JsonObject {
  return isJsonObject(value) ? value : NO_FIELDS;
}

/** A number of tokens. */
export function countIn(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;
}

/** Whether an `error` field reports one. Some servers always send the field, with nothing in it. */
export function isError(value: unknown): boolean {
  return isJsonObject(value) ? Object.values(value).some(Boolean) : Boolean(value);
}

/** The failure for content of the wrong shape. */
export function malformed(field: string): FailureError {
  return unreadable(`an event with a malformed "${field}"`);
}

/** The failure for something that the API does not allow, and that has no safe reading. */
export function unreadable(what: string): FailureError {
  return new FailureError("protocol", `The provider sent ${what}.`);
}
