import { isJsonObject } from "../../lib/json.js";

// Stand-ins for the values that differ between the events of one layout.
const ANY_STRING = Symbol("any string");
const ANY_NUMBER = Symbol("any number");

const PLAIN = String.raw`[^"\\\x00-\x1f]`;
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u[\da-fA-F]{4})`;
// V8 copies a substring of up to 12 characters. A longer one would keep its whole network chunk in memory, so it is
// captured with its quotes, as is one with escapes, and goes through JSON.parse.
const STRING = `(?:"(${PLAIN}{0,12})"|("${PLAIN}*(?:${ESCAPE}${PLAIN}*)*"))`;
const NUMBER = String.raw`(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)`;

type Maker = (match: RegExpExecArray) => unknown;

/** What two parsed events have in common, with stand-ins where their values differ; `undefined` if more differs. */
export function commonLayout(a: unknown, b: unknown): unknown {
  if (a === ANY_STRING || typeof a === "string") {
    return a === b ? a : b === ANY_STRING || typeof b === "string" ? ANY_STRING : undefined;
  }
  if (a === ANY_NUMBER || typeof a === "number") {
    // Only these numbers are sure to be read back from their text as the same value.
    if (Object.is(a, b) && Object.is(a, Number(a === ANY_NUMBER ? NaN : a) | 0)) return a;
    return b === ANY_NUMBER || typeof b === "number" ? ANY_NUMBER : undefined;
  }
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return a === b ? a : undefined;
  const [ours, theirs] = [Object.entries(a), Object.entries(b)];
  if (Array.isArray(a) !== Array.isArray(b) || ours.length !== theirs.length) return undefined;
  const common = ours.map(([key, value], at) =>
    key === theirs[at]![0] ? commonLayout(value, theirs[at]![1]) : undefined,
  );
  if (common.includes(undefined)) return undefined;
  return Array.isArray(a) ? common : Object.fromEntries(ours.map(([key], at) => [key, common[at]]));
}

/** Reads the JSON of one layout with a regular expression, which skips all that never changes. */
export class EventTemplate {
  private readonly pattern: RegExp;
  private readonly make: Maker;
  private groups = 0;

  /** `gap` is what the server puts after each colon and comma. */
  constructor(
    readonly layout: unknown,
    gap: string,
  ) {
    this.pattern = new RegExp(`^${patternOf(layout, gap)} *$`);
    this.make = this.makerOf(layout);
  }

  /** Exactly what `JSON.parse` would give, or `undefined` if the text has another layout. */
  read(text: string): unknown {
    const match = this.pattern.exec(text);
    return match ? this.make(match) : undefined;
  }

  private makerOf(layout: unknown): Maker {
    const group = this.groups + 1;
    if (layout === ANY_NUMBER) {
      this.groups += 1;
      return (match) => +match[group]!;
    }
    if (layout === ANY_STRING) {
      this.groups += 2;
      return (match) => match[group] ?? JSON.parse(match[group + 1]!);
    }
    const fields = layout as Record<string, unknown>;
    const keys = Object.keys(fields).filter((key) => varies(fields[key]));
    const makers = keys.map((key) => this.makerOf(fields[key]));
    if (Array.isArray(layout)) {
      const indexes = keys.map(Number);
      return (match) => {
        const copy = layout.slice();
        for (let at = 0; at < indexes.length; at++) copy[indexes[at]!] = makers[at]!(match);
        return copy;
      };
    }
    return (match) => {
      const copy = { ...fields };
      for (let at = 0; at < keys.length; at++) copy[keys[at]!] = makers[at]!(match);
      return copy;
    };
  }
}

function varies(layout: unknown): boolean {
  return typeof layout === "symbol" || (typeof layout === "object" && !!layout && Object.values(layout).some(varies));
}

function patternOf(layout: unknown, gap: string): string {
  if (layout === ANY_STRING) return STRING;
  if (layout === ANY_NUMBER) return NUMBER;
  if (Array.isArray(layout)) return `\\[${layout.map((item) => patternOf(item, gap)).join(`, ?`)}\\]`;
  if (!isJsonObject(layout)) return JSON.stringify(layout).replace(/[^\w" ]/g, "\\$&");
  const fields = Object.entries(layout).map(([key, value]) => `${patternOf(key, gap)}:${gap}${patternOf(value, gap)}`);
  // Anthropic pads its events with spaces before a closing brace.
  return `\\{${fields.join(gap ? ", ?" : ",")} *\\}`;
}
