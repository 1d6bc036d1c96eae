import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describeError } from "../../lib/failure.js";
import type { SessionEntry, SessionStore } from "../../lib/sessionEntries.js";
import { newHeader } from "../../lib/sessionIds.js";
import { AppendOnlyFile } from "./AppendOnlyFile.js";
import { parseSessionFile } from "./parseSessionFile.js";

/**
 * Keeps a session in an append-only JSONL file, in version 3 of Pi's format. It resumes the file, or creates it.
 *
 * The file is read and locked at once, and stays locked until the session is closed.
 *
 * @throws If the file is corrupt, of another version or open for writing elsewhere. Its content is then left as it is.
 * @example
 * const session = createSession({ model, store: fileStore("chat.jsonl") });
 */
export function fileStore(path: string): SessionStore {
  const fullPath = resolve(path);
  return naming("open", fullPath, () => {
    const file = new AppendOnlyFile(fullPath);
    try {
      return resume(file, fullPath);
    } catch (error) {
      file.close();
      throw error;
    }
  });
}

/**
 * The entries of a session file, which is neither locked nor changed, and may be open for writing elsewhere.
 *
 * @example
 * const copy = createSession({ model, store: memoryStore(readSessionFile("chat.jsonl")) });
 */
export function readSessionFile(path: string): SessionEntry[] {
  return naming("read", resolve(path), () => parseSessionFile(readFileSync(path)).entries);
}

function resume(file: AppendOnlyFile, path: string): SessionStore {
  const bytes = file.read();
  const { header: storedHeader, entries, tornAt = bytes.length } = parseSessionFile(bytes);
  file.makePrivate();
  if (tornAt < bytes.length) file.setAside(bytes.subarray(tornAt));

  let lineBreak = tornAt === 0 || bytes[tornAt - 1] === 0x0a ? "" : "\n";
  const writeLine = (record: object): void => {
    file.append(`${lineBreak}${JSON.stringify(record)}\n`);
    lineBreak = "";
  };
  const header = storedHeader ?? newHeader(process.cwd());
  if (!storedHeader) writeLine(header);

  const append = (entry: SessionEntry): void => {
    naming("write to", path, () => writeLine(entry));
    entries.push(entry);
  };
  return { header, entries, path, append, close: () => file.close() };
}

function naming<T>(verb: string, path: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new Error(`Cannot ${verb} the session file ${path}: ${describeError(cause)}.`, { cause });
  }
}
