import { FailureError } from "../../lib/failure.js";
import { isJsonObject } from "../../lib/json.js";

/** The failure for a known field of the wrong shape. To skip such a field would lose content. */
export function malformed(field: string): FailureError {
  return new FailureError("protocol", `The provider sent an event with a malformed "${field}".`);
}

/** Checks that a field of an event is a list of objects. An absent one is empty. */
export function objectsIn<T>(list: readonly T[] | undefined, field: string): readonly T[] {
  if (list === undefined || list === null) return [];
  if (Array.isArray(list) && (list as unknown[]).every(isJsonObject)) return list;
  throw malformed(field);
}

/** Checks that a field of an event is a string. An empty or absent one is `undefined`. */
export function stringIn(value: unknown, field: string): string | undefined {
  if (typeof value === "string" || value === undefined || value === null) return value || undefined;
  throw malformed(field);
}
