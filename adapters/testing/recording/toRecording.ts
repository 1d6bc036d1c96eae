import { defer, map, tap, toArray, type OperatorFunction } from "rxjs";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { now } from "../../../lib/now.js";
import type { WireRecord } from "../../wire/records.js";
import { toWire } from "../../wire/toWire.js";
import { formatRecording } from "./format.js";
import { stringifyMasked } from "./maskSecrets.js";

/** Options for `toRecording`. */
export interface RecordingOptions {
  /** More text to mask, besides keys of known forms, fields such as `apiKey`, and keys in the environment. */
  readonly secrets?: readonly (string | undefined)[];
}

/**
 * Emits, when a source of any layer completes, the JSONL text of its events and their timing, with secrets masked.
 *
 * @example
 * await writeFile("run.jsonl", await lastValueFrom(stream(model, context).pipe(toRecording())));
 */
export function toRecording({ secrets = [] }: RecordingOptions = {}): OperatorFunction<AnyEvent, string> {
  return (source) =>
    defer(() => {
      const start = now();
      const times: number[] = [];
      // The wall clock may be set back.
      const elapsed = () => Math.max(now() - start, times.at(-1) ?? 0);
      return source.pipe(
        tap(() => times.push(elapsed())),
        toWire(),
        toArray(),
        map((records) => {
          const endsAt = elapsed();
          return formatRecording(stringifyMasked(records.map(withoutRepeatedUsage), secrets), times, endsAt);
        }),
      );
    });
}

// It is half of each line, and a decoder keeps the usage that it has.
function withoutRepeatedUsage(record: WireRecord, index: number, records: readonly WireRecord[]): WireRecord {
  const previous = records[index - 1];
  const repeats = record.type === "message_update" && previous?.type === record.type && previous.usage === record.usage;
  return repeats ? ({ ...record, usage: undefined } as unknown as WireRecord) : record;
}
