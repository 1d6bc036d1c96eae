import { defer, map, type OperatorFunction } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { WireRecord } from "./records.js";
import { WireEncoder } from "./WireEncoder.js";

/**
 * Strips the snapshots from events of any layer, which gives one of Pi 1.x's delta-only JSON records for each event.
 * Their size is linear in the answer, and `fromWire` rebuilds the snapshots.
 *
 * @example
 * run.pipe(throttleRender(), toWire()).subscribe((record) => socket.send(JSON.stringify(record)));
 */
export function toWire<T extends AnyEvent>(): OperatorFunction<T, WireRecord<T>> {
  return (source) =>
    defer(() => {
      const encoder = new WireEncoder();
      return source.pipe(map((event) => encoder.encode(event) as WireRecord<T>));
    });
}
