import { defer, map, type OperatorFunction } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import { CompactEncoder } from "./CompactEncoder.js";
import type { CompactRecord } from "./compactRecords.js";

/**
 * Like `toWire`, in the shorter form that served runs use: a delta is a bare string, and a message is sent once.
 * Only `fromWire` reads it, and it must get every record from the first.
 *
 * @example
 * run.pipe(throttleRender(), toCompactWire()).subscribe((record) => socket.send(JSON.stringify(record)));
 */
export function toCompactWire<T extends AnyEvent>(): OperatorFunction<T, CompactRecord<T>> {
  return (source) =>
    defer(() => {
      const encoder = new CompactEncoder();
      return source.pipe(map((event) => encoder.encode(event) as CompactRecord<T>));
    });
}
