import type { AssistantMessage } from "../../lib/messages.js";
import { blockAt, fieldsOf, withBlock, withFields } from "../../lib/snapshots.js";
import type { WireChange } from "./records.js";

type Fields = Readonly<Record<string, unknown>>;

/** Whether two values are the same JSON. Parts that keep their identity are not read. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && startsWith(b, a);
  }
  for (const key in b) if (!isSameJson((a as Fields)[key], (b as Fields)[key])) return false;
  for (const key in a) if ((b as Fields)[key] === undefined && (a as Fields)[key] !== undefined) return false;
  return true;
}

/** Adds to `changes` what turns `before` into `after`, a message or the block at `block`, leaving out one field. */
export function diffFields(
  changes: WireChange[],
  before: object,
  after: object,
  except: string | undefined,
  block?: number,
): void {
  for (const field in after) {
    const old = (before as Fields)[field];
    const value = (after as Fields)[field];
    if (field === except || value === undefined || isSameJson(old, value)) continue;
    changes.push({ ...(block !== undefined && { block }), field, ...growthOf(old, value) });
  }
  for (const field in before) {
    if ((after as Fields)[field] !== undefined || (before as Fields)[field] === undefined) continue;
    changes.push({ ...(block !== undefined && { block }), field });
  }
}

/** The message after `changes`. Blocks that they do not name keep their identity. */
export function applyChanges(message: AssistantMessage, changes: readonly WireChange[]): AssistantMessage {
  for (const change of changes) {
    const { block, field, value } = change;
    if (block !== undefined) {
      const old = blockAt(message, block);
      if (old) message = withBlock(message, block, applyChange(old, change));
    } else if (field === "content" || value === undefined) {
      message = applyChange(message, change);
    } else {
      message = withFields(message, applyChange(fieldsOf(message), change));
    }
  }
  return message;
}

function applyChange<T extends object>(target: T, { field, value, keep }: WireChange): T {
  const { [field]: old, ...others } = target as Fields;
  if (value === undefined) return others as T;
  const whole = keep && old ? (old as unknown[]).slice(0, keep).concat(value) : value;
  return { ...target, [field]: whole };
}

// Citations and provider blocks come one at a time, so sending the whole list each time would be quadratic.
function growthOf(old: unknown, value: unknown): Pick<WireChange, "keep" | "value"> {
  const hasGrown =
    typeof old === "string"
      ? typeof value === "string" && value.startsWith(old)
      : Array.isArray(old) && Array.isArray(value) && startsWith(value, old);
  const keep = hasGrown ? (old as unknown[]).length : 0;
  return keep ? { keep, value: (value as unknown[]).slice(keep) } : { value };
}

function startsWith(list: readonly unknown[], start: readonly unknown[]): boolean {
  return start.length <= list.length && start.every((item, index) => isSameJson(item, list[index]));
}
