import { isUtf8 } from "node:buffer";
import { isJsonObject, tryParseJson } from "../../lib/json.js";
import type { SessionEntry, SessionHeader } from "../../lib/sessionEntries.js";
import { SESSION_VERSION } from "../../lib/sessionIds.js";
import { entryProblem } from "./entryProblem.js";
import { LineReader } from "./LineReader.js";

const HEADER_START = '{"type":"session"';

/** What a session file holds. */
interface SessionFile {
  /** Absent if the file is empty, or its writer died within the header. */
  readonly header: SessionHeader | undefined;
  readonly entries: SessionEntry[];
  /** The offset of a last line that was cut short. */
  readonly tornAt: number | undefined;
}

/** Reads a session file, or throws an error that says which line is wrong and why. */
export function parseSessionFile(bytes: Buffer): SessionFile {
  const isAllUtf8 = isUtf8(bytes);
  const entries: SessionEntry[] = [];
  const ids = new Set<unknown>();
  let header: SessionHeader | undefined;
  for (const line = new LineReader(bytes); line.advance();) {
    const record = isAllUtf8 || isUtf8(line.bytes) ? tryParseJson(line.text) : undefined;
    if (record === undefined) {
      const [error, tornAt] = [unreadable(line), line.start];
      if (looksTorn(line, header !== undefined) && !line.advance()) return { header, entries, tornAt };
      throw error;
    }
    if (!header) {
      header = checkHeader(record, line);
      continue;
    }
    if (!isJsonObject(record) || typeof record.type !== "string") throw lineError(line, "is not a session entry");
    if (record.type === "session") throw lineError(line, "is a second header");
    // Some other program's note, which has no place in the tree. It stays in the file.
    if (record.type !== "message" && !("id" in record) && !("parentId" in record)) continue;
    const problem = entryProblem(record, ids, entries.at(-1)?.id);
    if (problem) throw lineError(line, problem);
    ids.add(record.id);
    entries.push(record as SessionEntry);
  }
  return { header, entries, tornAt: undefined };
}

function looksTorn(line: LineReader, isAfterHeader: boolean): boolean {
  const { text } = line;
  if (tryParseJson(text) !== undefined) return false;
  // A line that reached its closing brace and its line break was written whole, and spoilt later.
  if (/\},?$/.test(text.slice(-2)) && line.hasBreak) return false;
  // A file of one line that does not begin like a header is someone else's, and must be left alone.
  return isAfterHeader || HEADER_START.startsWith(text.slice(0, HEADER_START.length));
}

function checkHeader(header: unknown, line: LineReader): SessionHeader {
  if (!isJsonObject(header) || header.type !== "session" || typeof header.id !== "string") {
    throw lineError(line, "is not a session header");
  }
  const { version = 1 } = header;
  if (version === SESSION_VERSION) return header as unknown as SessionHeader;
  const advice = version === 1 || version === 2 ? ". Open it in Pi once to convert it" : "";
  throw new Error(`its format version is ${JSON.stringify(version)}, and only ${SESSION_VERSION} can be read${advice}`);
}

function unreadable(line: LineReader): Error {
  return isUtf8(line.bytes) && !line.text.includes("\0")
    ? lineError(line, "is not valid JSON. A session has one JSON object on each line")
    : lineError(line, "is not UTF-8 text. Save the file as UTF-8");
}

function lineError(line: LineReader, problem: string): Error {
  return new Error(`line ${line.number} ${problem}`);
}
