import type { AnyEvent } from "../../lib/anyEvent.js";
import type { Layer } from "./layers.js";
import { marblesIn } from "./marbles/diagrams.js";
import { diagramOf, MEANINGS } from "./marbles/symbols.js";
import { findViolation } from "./protocol/verifyProtocol.js";

/** The matchers that `expect.extend(matchers)` adds. Both take an array of events. */
export interface EventMatchers<R = unknown> {
  /** The events obey the laws of their layer, from the first to the last. */
  toFollowProtocol(layer?: Layer): R;
  /** The events are those of a diagram, in order. Its timing is ignored. */
  toMatchDiagram(diagram: string): R;
}

/* eslint-disable @typescript-eslint/no-namespace, @typescript-eslint/no-empty-object-type */
declare global {
  namespace jest {
    interface Matchers<R> extends EventMatchers<R> {}
  }
}

interface Verdict {
  pass: boolean;
  message(): string;
}

/** How many marbles a report shows on each side of the fault. */
const CONTEXT = 50;

/** Matchers for `expect.extend`, in Jest or Vitest. */
export const matchers: {
  toFollowProtocol(received: unknown, layer?: Layer): Verdict;
  toMatchDiagram(received: unknown, diagram: string): Verdict;
} = {
  toFollowProtocol(received, layer) {
    const events = asEvents(received);
    const violation = findViolation(events, layer);
    if (!violation) return { pass: true, message: () => "The events follow the protocol, and should not." };
    return { pass: false, message: () => point(violation.message, violation.index, { events: diagramOf(events) }) };
  },

  toMatchDiagram(received, diagram) {
    const actual = diagramOf(asEvents(received));
    const expected = marblesIn(diagram);
    if (actual === expected) return { pass: true, message: () => `The events match ${expected}, and should not.` };
    let index = 0;
    while (actual[index] === expected[index]) index++;
    const problem = `Event ${index} differs: expected ${name(expected[index])}, but got ${name(actual[index])}.`;
    return { pass: false, message: () => point(problem, index, { expected, actual }) };
  },
};

// Thrown rather than failed, so that `.not` cannot pass by mistake.
function asEvents(received: unknown): AnyEvent[] {
  if (Array.isArray(received)) return received;
  throw new TypeError("Expected an array of events. Collect them with `await lastValueFrom(source.pipe(toArray()))`.");
}

function name(symbol: string | undefined): string {
  return symbol === undefined ? "nothing more" : `${symbol} (${MEANINGS.get(symbol) ?? "not an event"})`;
}

function point(problem: string, index: number, diagrams: Record<string, string>): string {
  const from = Math.max(0, index - CONTEXT);
  const line = (label: string, text: string) => label.padEnd(10) + text;
  const lines = Object.entries(diagrams).map(([label, diagram]) => line(label, diagram.slice(from, index + CONTEXT)));
  return [problem, "", ...lines, line("", "^".padStart(index - from + 1))].join("\n");
}
