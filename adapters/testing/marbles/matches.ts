import { isJsonObject } from "../../../lib/json.js";
import { isEvent } from "../layers.js";
import { symbolIfEvent } from "./symbols.js";

type Fields = Record<string, unknown>;

/** Whether a value is as expected. An event may be expected as its marble, or as some of its fields. */
export function matches(actual: unknown, expected: unknown): boolean {
  if (!isEvent(actual)) return isEqual(actual, expected, false);
  if (typeof expected === "string") return symbolIfEvent(actual) === expected;
  const inner = actual.type === "message_update" ? actual.assistantMessageEvent : undefined;
  return isJsonObject(expected) && (isEqual(actual, expected, true) || isEqual(inner, expected, true));
}

function isEqual(actual: unknown, expected: unknown, inPart: boolean): boolean {
  if (Object.is(actual, expected)) return true;
  if (typeof expected !== "object" || expected === null) return false;
  // Such as `expect.any(String)`, in Jest or Vitest.
  const { asymmetricMatch } = expected as Fields;
  if (typeof asymmetricMatch === "function") return asymmetricMatch.call(expected, actual);
  if (tagOf(actual) !== tagOf(expected)) return false;
  if (Symbol.iterator in expected) {
    const [items, expectedItems] = [[...(actual as unknown[])], [...(expected as unknown[])]];
    return items.length === expectedItems.length && items.every((item, i) => isEqual(item, expectedItems[i], inPart));
  }
  if (tagOf(expected) === "[object Date]") return Object.is(Number(actual), Number(expected));
  if (tagOf(expected) !== "[object Object]" && String(actual) !== String(expected)) return false;
  const keys = Object.keys(inPart ? expected : { ...(actual as Fields), ...expected });
  return keys.every((key) => isEqual((actual as Fields)[key], (expected as Fields)[key], inPart));
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}
