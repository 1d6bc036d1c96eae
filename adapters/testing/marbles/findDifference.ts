import { isJsonObject } from "../../../lib/json.js";
import { isEvent } from "../layers.js";
import { hasMadeUpUsage } from "./diagrams.js";
import { symbolIfEvent } from "./symbols.js";

/** The first place at which a value is not as expected, and what each side has there. */
interface Difference {
  /** Such as `.content[0].text`. It is empty if the values differ as a whole. */
  readonly path: string;
  readonly actual: unknown;
  readonly expected: unknown;
}

type Fields = Record<string, unknown>;
/** The fields of two objects that are to be compared. */
type KeysOf = (actual: Fields, expected: Fields) => string[];

const allKeys: KeysOf = (actual, expected) => Object.keys({ ...actual, ...expected });
const expectedKeys: KeysOf = (_, expected) => Object.keys(expected);
const keysButUsage: KeysOf = (_, expected) =>
  Object.keys(expected).filter((key) => key !== "usage" || !("role" in expected));

/** How a value is not as expected, if so. An event may be expected as its marble, or as some of its fields. */
export function findDifference(actual: unknown, expected: unknown): Difference | undefined {
  if (!isEvent(actual)) return compare(actual, expected, allKeys, "");
  if (typeof expected === "string" && expected === symbolIfEvent(actual)) return undefined;
  if (!isJsonObject(expected)) return { path: "", actual, expected };
  const keysOf = hasMadeUpUsage(expected) ? keysButUsage : expectedKeys;
  const difference = compare(actual, expected, keysOf, "");
  if (!difference || actual.type !== "message_update" || "message" in expected) return difference;
  return compare(actual.assistantMessageEvent, expected, keysOf, "");
}

function compare(actual: unknown, expected: unknown, keysOf: KeysOf, path: string): Difference | undefined {
  if (Object.is(actual, expected)) return undefined;
  const here = { path, actual, expected };
  if (typeof expected !== "object" || expected === null) return here;
  // Such as `expect.any(String)`, in Jest or Vitest.
  const { asymmetricMatch } = expected as Fields;
  if (typeof asymmetricMatch === "function") return asymmetricMatch.call(expected, actual) ? undefined : here;
  if (tagOf(actual) !== tagOf(expected)) return here;
  if (tagOf(expected) === "[object Date]") return Object.is(Number(actual), Number(expected)) ? undefined : here;

  const isList = Symbol.iterator in expected;
  if (!isList && tagOf(expected) !== "[object Object]" && String(actual) !== String(expected)) return here;
  const fieldsOf = (value: unknown) => (isList ? [...(value as unknown[])] : value) as Fields;
  const [got, wanted] = [fieldsOf(actual), fieldsOf(expected)];
  if (isList && got.length !== wanted.length) return here;
  for (const key of keysOf(got, wanted)) {
    const difference = compare(got[key], wanted[key], keysOf, isList ? `${path}[${key}]` : `${path}.${key}`);
    if (difference) return difference;
  }
  return undefined;
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}
