import { symbolIfEvent } from "../marbles/symbols.js";

/** One thing that happened on a line of a diagram. */
export interface Mark {
  readonly time: number;
  /** A marble, `|`, `#`, or a value in brief. It is safe to print. */
  readonly label: string;
  readonly kind: "event" | "value" | "end";
  readonly value?: unknown;
}

/** Marks that are drawn one above the other: one for each lane, or none. */
export interface Column {
  readonly time: number;
  readonly marks: (Mark | undefined)[];
}

const MAX_LABEL_LENGTH = 40;

/** A response's edges have other marbles in layer 1 than above it. */
const COUNTERPARTS: Record<string, string> = { s: "M", d: "m" };

/** The mark of an emitted value. */
export function markOf(time: number, value: unknown): Mark {
  const symbol = symbolIfEvent(value);
  return { time, value, label: symbol ?? brief(value, MAX_LABEL_LENGTH), kind: symbol ? "event" : "value" };
}

/** A value on one line, with nothing that a terminal would act on. */
export function brief(value: unknown, maxLength: number): string {
  const text = stringify(value);
  return printable(text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text);
}

/** Text with its control and invisible characters spelled out. */
export function printable(text: string): string {
  return text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

function stringify(value: unknown): string {
  try {
    return value instanceof Error ? String(value) : (JSON.stringify(value) ?? String(value));
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** Puts marks in columns, by time. Within one time they line up by their place, or else with the same event. */
export function layOut(lanes: readonly (readonly Mark[])[], alignBy: "place" | "event"): Column[] {
  const moments = new Map<number, Mark[][]>();
  lanes.forEach((marks, lane) => {
    for (const mark of marks) {
      const moment = moments.get(mark.time) ?? lanes.map(() => []);
      moments.set(mark.time, moment);
      moment[lane]!.push(mark);
    }
  });
  return [...moments].sort(([a], [b]) => a - b).flatMap(([time, moment]) => columnsOf(time, moment, alignBy));
}

// The busiest lane goes first, since the others usually show a part of it.
function columnsOf(time: number, moment: Mark[][], alignBy: "place" | "event"): Column[] {
  const columns: Column[] = [];
  const keys: string[] = [];
  for (const [lane, marks] of [...moment.entries()].sort(([, a], [, b]) => b.length - a.length)) {
    const absent = new Set<string>();
    let cursor = 0;
    for (const mark of marks) {
      const key = mark.kind === "value" ? "" : (COUNTERPARTS[mark.label] ?? mark.label);
      const match = alignBy === "place" || absent.has(key) ? -1 : keys.indexOf(key, cursor);
      if (match === -1) absent.add(key);
      else cursor = match;
      keys[cursor] ??= key;
      (columns[cursor++] ??= { time, marks: [] }).marks[lane] = mark;
    }
  }
  return columns;
}
