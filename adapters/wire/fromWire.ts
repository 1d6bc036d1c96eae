import { Observable, type OperatorFunction } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";
import { CompactDecoder } from "./CompactDecoder.js";
import type { CompactRecord } from "./compactRecords.js";
import type { WireRecord } from "./records.js";

/**
 * Rebuilds events, with their snapshots, from the records of `toWire` or `toCompactWire`, or of Pi's JSON mode.
 * Records of unknown types pass through.
 *
 * @example
 * webSocket<WireRecord<AgentSessionEvent>>(url).pipe(fromWire(), toState()).subscribe(render);
 */
export function fromWire<T extends AnyEvent = AgentSessionEvent>(): OperatorFunction<
  WireRecord<T> | CompactRecord<T>,
  T
> {
  return (source) =>
    new Observable<T>((subscriber) => {
      const decoder = new CompactDecoder((event) => subscriber.next(event as T));
      subscribeWithin(subscriber, source, {
        next: (record) => {
          try {
            decoder.decode(record as CompactRecord);
          } catch (cause) {
            subscriber.error(new TypeError("fromWire was given a value that is not a wire record.", { cause }));
          }
        },
        error: (error: unknown) => {
          decoder.flush();
          subscriber.error(error);
        },
        complete: () => {
          decoder.flush();
          subscriber.complete();
        },
      });
    });
}
