import { identity, map, pipe, type OperatorFunction } from "rxjs";
import type { AnyEvent } from "../../lib/anyEvent.js";
import type { WireRecord } from "../wire/records.js";
import { toWire } from "../wire/toWire.js";

/** Events as JSON and RPC modes give them: delta-only as in Pi 1.x, or with `snapshots` whole as in Pi 0.83. */
export function toRecords<T extends AnyEvent>(snapshots = false): OperatorFunction<T, T | WireRecord<T>> {
  if (snapshots) return identity;
  return pipe(
    // Pi's clients may count on the field.
    map((event) => (event.type === "agent_settled" ? { ...event, aborted: event.aborted ?? false } : event)),
    toWire<T>(),
  );
}
