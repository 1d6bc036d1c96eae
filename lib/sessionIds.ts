import { now } from "./now.js";
import type { SessionHeader } from "./sessionEntries.js";

/** The version of Pi's session format that is read and written. */
export const SESSION_VERSION = 3;

/** Eight random hexadecimal digits. Ids name things; they guard nothing. */
export function randomId(): string {
  return toId(Math.random() * 2 ** 32);
}

/** The id that is one higher. */
export function nextId(id: string): string {
  return toId(parseInt(id, 16) + 1);
}

/** The header of a session that starts now. */
export function newHeader(cwd: string): SessionHeader {
  const id = Array.from({ length: 4 }, randomId).join("");
  return { type: "session", version: SESSION_VERSION, id, timestamp: new Date(now()).toISOString(), cwd };
}

function toId(value: number): string {
  return (value >>> 0).toString(16).padStart(8, "0");
}
