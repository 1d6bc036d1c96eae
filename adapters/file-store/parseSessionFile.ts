import { isUtf8 } from "node:buffer";
import { isJsonObject, tryParseJson } from "../../lib/json.js";
import type { SessionEntry, SessionHeader } from "../../lib/sessionEntries.js";
import { SESSION_VERSION } from "../../lib/sessionIds.js";
import { entryProblem } from "./entryProblem.js";

const LF = 0x0a;
const CR = 0x0d;
const HEADER_START = '{"type":"session"';

/** What a session file holds. */
export interface SessionFile {
  /** Absent if the file is empty, or its writer died within the header. */
  readonly header: SessionHeader | undefined;
  readonly entries: SessionEntry[];
  /** The offset of a last line that was cut short. */
  readonly tornAt: number | undefined;
}

interface Line {
  readonly number: number;
  readonly offset: number;
  readonly text: string;
  readonly isUtf8: boolean;
}

/** Reads a session file, or throws an error that says which line is wrong and why. */
export function parseSessionFile(bytes: Buffer): SessionFile {
  const lines = splitLines(bytes);
  const tornAt = isTorn(lines, bytes) ? lines.pop()!.offset : undefined;
  const first = lines.shift();
  const header = first && parseHeader(first);
  const entries: SessionEntry[] = [];
  const ids = new Set<unknown>();
  for (const line of lines) {
    const entry = parseLine(line);
    if (!isJsonObject(entry) || typeof entry.type !== "string") throw lineError(line, "is not a session entry");
    if (entry.type === "session") throw lineError(line, "is a second header");
    // Some other program's note, which has no place in the tree. It stays in the file.
    if (entry.type !== "message" && !("id" in entry) && !("parentId" in entry)) continue;
    const problem = entryProblem(entry, ids);
    if (problem) throw lineError(line, problem);
    ids.add(entry.id);
    entries.push(entry as SessionEntry);
  }
  return { header, entries, tornAt };
}

// Lines are decoded one by one, since a file may be longer than the longest string. Trimming also removes a BOM.
function splitLines(bytes: Buffer): Line[] {
  const lines: Line[] = [];
  const find = (byte: number, from: number): number => {
    const index = bytes.indexOf(byte, from);
    return index < 0 ? bytes.length : index;
  };
  for (let offset = 0, number = 1, lf = -1, cr = -1; offset < bytes.length; number++) {
    if (lf < offset) lf = find(LF, offset);
    if (cr < offset) cr = find(CR, offset);
    const line = bytes.subarray(offset, Math.min(lf, cr));
    const text = line.toString().trim();
    if (text) lines.push({ number, offset, text, isUtf8: isUtf8(line) });
    offset += line.length + (lf === cr + 1 ? 2 : 1);
  }
  return lines;
}

function isTorn(lines: readonly Line[], bytes: Buffer): boolean {
  const last = lines.at(-1);
  if (!last || tryParseJson(last.text) !== undefined) return false;
  // A line that reached its closing brace and its line break was written whole, and spoilt later.
  if (/\},?$/.test(last.text.slice(-2)) && bytes.includes(LF, last.offset)) return false;
  // A file of one line that does not begin like a header is someone else's, and must be left alone.
  return lines.length > 1 || HEADER_START.startsWith(last.text.slice(0, HEADER_START.length));
}

function parseHeader(line: Line): SessionHeader {
  const header = parseLine(line);
  if (!isJsonObject(header) || header.type !== "session" || typeof header.id !== "string") {
    throw lineError(line, "is not a session header");
  }
  const { version = 1 } = header;
  if (version === SESSION_VERSION) return header as unknown as SessionHeader;
  const advice = version === 1 || version === 2 ? ". Open it in Pi once to convert it" : "";
  throw new Error(`its format version is ${JSON.stringify(version)}, and only ${SESSION_VERSION} can be read${advice}`);
}

function parseLine(line: Line): unknown {
  if (!line.isUtf8 || line.text.includes("\0")) throw lineError(line, "is not UTF-8 text. Save the file as UTF-8");
  const value = tryParseJson(line.text);
  if (value === undefined) throw lineError(line, "is not valid JSON. A session has one JSON object on each line");
  return value;
}

function lineError(line: Line, problem: string): Error {
  return new Error(`line ${line.number} ${problem}`);
}
