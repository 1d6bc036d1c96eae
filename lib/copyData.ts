/**
 * Copies arrays and plain objects into data that `JSON.stringify` can write, without their `undefined` fields.
 * Strings are shared rather than read, so a growing log costs the same at each update. Class instances are shared too.
 */
export function copyData(value: unknown, ancestors: Set<object> = new Set()): unknown {
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return value;
  if (!isPlain(value)) return canStringify(value) ? value : "[Unserializable]";
  if (ancestors.has(value)) return "[Circular]";
  ancestors.add(value);
  const copy = Array.isArray(value)
    ? value.map((item) => copyData(item, ancestors))
    : Object.fromEntries(
        Object.entries(value)
          .filter(([, field]) => field !== undefined)
          .map(([key, field]) => [key, copyData(field, ancestors)]),
      );
  ancestors.delete(value);
  return copy;
}

// By the length of the prototype chain, since each realm has an Object.prototype of its own.
function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return Array.isArray(value) || prototype === null || Object.getPrototypeOf(prototype) === null;
}

function canStringify(value: object): boolean {
  try {
    JSON.stringify(value);
    return true;
  } catch {
    return false;
  }
}
