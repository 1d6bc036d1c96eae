import type { Writable } from "node:stream";
import { concat, EMPTY, of, type Observable } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { SessionHeader } from "../../lib/sessionEntries.js";
import { writeAll } from "../terminal/output.js";
import { jsonLine } from "./jsonLine.js";
import { toRecords } from "./toRecords.js";

/** Options for `printJson`. */
export interface PrintJsonOptions {
  /** `process.stdout` by default. */
  readonly output?: Writable;
  /** Written first. */
  readonly header?: SessionHeader;
  /** Writes each event whole, as Pi 0.83 does. The output then grows with the square of the answer. */
  readonly snapshots?: boolean;
}

/**
 * Writes a line of JSON for each event, of any layer, in `toWire`'s delta-only form.
 * Resolves when the events have ended and all is written, or when the reader leaves, which unsubscribes.
 *
 * @example
 * await printJson(stream(model, context, { whenReady: whenDrained(process.stdout) }));
 */
export function printJson(events$: Observable<AnyEvent>, options: PrintJsonOptions = {}): Promise<void> {
  const { output = process.stdout, header, snapshots } = options;
  return writeAll(concat(header ? of(header) : EMPTY, events$.pipe(toRecords(snapshots))), output, jsonLine);
}
