import type { ObservableNotification } from "rxjs";
import { TestScheduler, type RunHelpers } from "rxjs/testing";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { isJsonObject } from "../../../lib/json.js";
import { drawText } from "../timeline/drawText.js";
import { brief, layOut, markOf, printable, type Mark } from "../timeline/layOut.js";
import { findDifference } from "./findDifference.js";
import { MEANINGS } from "./symbols.js";

/** What `TestScheduler` logs of a notification, or of a subscription. */
type Logged =
  | { readonly frame: number; readonly notification: ObservableNotification<unknown> }
  | { readonly subscribedFrame: number; readonly unsubscribedFrame: number };

/** How many marbles a report shows on each side of the first difference. */
const CONTEXT = 40;
const MAX_VALUE_LENGTH = 300;

/**
 * `TestScheduler.run` with `assertMarbles`.
 *
 * @example
 * runMarbles(({ cold, expectObservable }) => {
 *   expectObservable(cold(...streamMarbles("s[www]d|")).pipe(throttleRender())).toBe("s[w--(w])d|");
 * });
 */
export function runMarbles<T>(test: (helpers: RunHelpers) => T): T {
  return new TestScheduler(assertMarbles).run(test);
}

/** Values for `toBe` in which each marble still stands for its event. Digits are free for values of your own. */
export function marbleValues(own: Readonly<Record<string, unknown>>): Record<string, unknown> {
  return { ...Object.fromEntries([...MEANINGS.keys()].map((symbol) => [symbol, symbol])), ...own };
}

/**
 * The assertion for a `TestScheduler`. An event matches its marble, or an object with some of its fields; other values
 * must be deeply equal. A mismatch throws, with both diagrams aligned and the first difference named.
 */
export function assertMarbles(actualLog: readonly unknown[], expectedLog: readonly unknown[]): void {
  const actual = (actualLog as Logged[]).flatMap(marksOf);
  const expected = (expectedLog as Logged[]).flatMap(marksOf);
  let index = 0;
  while (index < actual.length && isSame(actual[index]!, expected[index])) index++;
  if (index === actual.length && index === expected.length) return;

  const near = (marks: Mark[]) => marks.slice(Math.max(0, index - CONTEXT), index + CONTEXT);
  const lanes = [near(expected).map(asMarble), near(actual)];
  const [wanted, got] = [lanes[0]![Math.min(index, CONTEXT)], actual[index]];
  const first = !got || (wanted && wanted.time < got.time) ? wanted : got;
  const diagrams = drawText(["expected", "actual"], layOut(lanes, "place"), first);
  throw new Error(`Expected ${describe(wanted)}, but got ${describe(got)}.${detail(got, wanted)}\n\n${diagrams}`);
}

/** Names the field that sets apart two values of the same frame, which a brief form of each may hide. */
function detail(got: Mark | undefined, wanted: Mark | undefined): string {
  if (!got || got.time !== wanted?.time) return "";
  const difference = findDifference(got.value, wanted.value);
  if (!difference?.path) return "";
  const [actual, expected] = [difference.actual, difference.expected].map((value) => brief(value, MAX_VALUE_LENGTH));
  return `\nIts ${printable(difference.path)} is ${actual}, not ${expected}.`;
}

function marksOf(logged: Logged): Mark[] {
  if ("subscribedFrame" in logged) {
    const marks = [endMark(logged.subscribedFrame, "^"), endMark(logged.unsubscribedFrame, "!")];
    return marks.filter(({ time }) => time < Infinity);
  }
  const { frame, notification } = logged;
  if (notification.kind === "N") return [markOf(frame, notification.value)];
  return [notification.kind === "C" ? endMark(frame, "|") : endMark(frame, "#", notification.error)];
}

function endMark(time: number, label: string, value?: unknown): Mark {
  return { time, label, value, kind: "end" };
}

function isSame(actual: Mark, expected: Mark | undefined): boolean {
  if (actual.time !== expected?.time || (actual.kind === "end") !== (expected.kind === "end")) return false;
  return (actual.kind !== "end" || actual.label === expected.label) && !findDifference(actual.value, expected.value);
}

function asMarble(mark: Mark): Mark {
  const isMarble = mark.kind === "value" && MEANINGS.has(mark.value as string);
  return isMarble ? { ...mark, kind: "event", label: mark.value as string } : mark;
}

function describe(mark: Mark | undefined): string {
  return mark ? `${nameOf(mark)} at frame ${mark.time}` : "nothing more";
}

function nameOf({ kind, label, value }: Mark): string {
  if (kind === "value") return brief(value, MAX_VALUE_LENGTH);
  if (label === "#") return `an error (${brief(value, MAX_VALUE_LENGTH)})`;
  if (kind === "end") return label === "|" ? "completion" : label === "^" ? "a subscription" : "an unsubscription";
  if (!isJsonObject(value)) return `${label} (${MEANINGS.get(label)})`;
  const fields = brief(tellingFields(value as AnyEvent), MAX_VALUE_LENGTH);
  return `${label} (${MEANINGS.get(label)}${fields === "{}" ? "" : ` ${fields}`})`;
}

// Whole messages would bury the rest.
function tellingFields(event: AnyEvent): object {
  const inner = event.type === "message_update" ? event.assistantMessageEvent : event;
  const { type, partial, message, messages, error, ...fields } = inner as Record<string, unknown>;
  return { ...fields, errorMessage: ((error ?? message ?? fields) as { errorMessage?: string }).errorMessage };
}
