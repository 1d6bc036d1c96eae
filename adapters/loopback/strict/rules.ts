import { isJsonObject, type JsonObject } from "../../../lib/json.js";

/** Thrown by the first rule that a request breaks. */
export class Refusal extends Error {}

/** Refuses the request unless `condition` holds. */
export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(message);
}

/** The field as an array of objects. An absent one is empty. */
export function objectsIn(value: unknown, field: string): JsonObject[] {
  const list = value ?? [];
  demand(Array.isArray(list) && list.every(isJsonObject), `${field} must be an array of objects`);
  return list;
}

/** The fields of an object, or none. */
export function fieldsOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** Whether `value` is a string that `pattern` matches. */
export function matches(value: unknown, pattern: RegExp): boolean {
  return typeof value === "string" && pattern.test(value);
}

/** Whether `value` is a string with more than white space in it. */
export function hasText(value: unknown): boolean {
  return matches(value, /\S/);
}

/** Refuses a field that the vendor does not know. `known` is separated by white space. */
export function demandKnownFields(object: JsonObject, known: string, where: string): void {
  const names = known.split(/\s+/);
  for (const name of Object.keys(object)) demand(names.includes(name), `${where} has an unknown field: ${name}`);
}

/** Refuses a lone surrogate anywhere in `value`. */
export function demandWellFormed(value: unknown): void {
  const pending = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    if (typeof next === "string") demand(next.isWellFormed(), "the body is not valid JSON: it has a lone surrogate");
    else if (typeof next === "object" && next) for (const entry of Object.entries(next)) pending.push(...entry);
  }
}

/** Follows tool calls through a conversation: each has its own id, and one result before anything else is said. */
export class CallLedger {
  private readonly seen = new Set<unknown>();
  private readonly open = new Set<unknown>();

  constructor(private readonly idPattern: RegExp) {}

  /** Records a call. */
  call(id: unknown): void {
    demand(matches(id, this.idPattern), `the tool call id ${JSON.stringify(id)} does not match ${this.idPattern}`);
    demand(!this.seen.has(id), `tool call ids must be unique: ${id}`);
    this.seen.add(id);
    this.open.add(id);
  }

  /** Records a result. */
  answer(id: unknown): void {
    demand(this.open.delete(id), `the tool result ${id} answers no open call of the previous turn`);
  }

  /** The conversation moves on, or ends. */
  settle(): void {
    demand(this.open.size === 0, `tool calls have no result directly after them: ${[...this.open].join(", ")}`);
  }
}
