import { safeText } from "./safeText.js";
import { graphemesOf, graphemeWidth, isPrintableAscii } from "./width.js";

/** More than the longest emoji needs. It bounds a row of endless combining marks, which never fills its columns. */
const MAX_UNITS_PER_COLUMN = 8;
const WORD_AFTER_CJK = /(?<=[\u3000-\u9fff\uff01-\uff60])[!-~]+$/;

/** Safe text with each tab as spaces, whose width does not depend on where a row starts. */
export function expandTabs(text: string): string {
  return text.replaceAll("\t", "    ");
}

/**
 * Breaks safe text into rows, between words where it can. There is always a last row, perhaps empty, and it is the
 * only one that more text could change: `wrap(last + more)` carries on from there.
 */
export function wrap(text: string, columns: number): string[] {
  const rows: string[] = [];
  for (const line of expandTabs(text).split("\n")) {
    let start = 0;
    for (let end; (end = findBreak(line, start, columns)) !== undefined;) {
      rows.push(line.slice(start, end));
      start = line[end] === " " ? end + 1 : end;
    }
    rows.push(line.slice(start));
  }
  return rows;
}

/** As much of any text as fits on one row, made safe, with `…` for the rest. Its cost does not depend on the rest. */
export function clip(text: string, columns: number): string {
  const head = text.slice(0, (columns + 1) * MAX_UNITS_PER_COLUMN);
  const row = asOneRow(head);
  if (head.length === text.length && fittingLength(row, columns) === row.length) return row;
  return columns < 1 ? "" : `${row.slice(0, fittingLength(row, columns - 1))}…`;
}

/** Like `clip`, but it keeps the end of the text. */
export function clipStart(text: string, columns: number): string {
  if (columns < 1) return "";
  const tail = text.slice(-(columns + 1) * MAX_UNITS_PER_COLUMN);
  const row = asOneRow(tail);
  if (tail.length === text.length && fittingLength(row, columns) === row.length) return row;
  let kept = "";
  let width = 1;
  for (const grapheme of [...graphemesOf(row)].reverse()) {
    width += graphemeWidth(grapheme);
    if (width > columns) break;
    kept = grapheme + kept;
  }
  return `…${kept}`;
}

function asOneRow(text: string): string {
  return expandTabs(safeText(text)).replaceAll("\n", " ");
}

/** Where the row that begins at `start` ends, or `undefined` if the rest of the line fits. */
function findBreak(line: string, start: number, columns: number): number | undefined {
  const window = line.slice(start, start + columns * MAX_UNITS_PER_COLUMN);
  // A character wider than the whole terminal gets a row to itself.
  const length = fittingLength(window, columns) || (firstOf(graphemesOf(window))?.length ?? 0);
  if (start + length === line.length) return undefined;
  // A full window may end in the middle of a surrogate pair.
  if (length === window.length) return start + (line.codePointAt(start + length - 1)! > 0xffff ? length - 1 : length);
  const next = String.fromCodePoint(window.codePointAt(length)!);
  // Chinese and Japanese have no spaces, and break between any two characters.
  if (next === " " || graphemeWidth(next) === 2) return start + length;
  const afterWide = window.slice(0, length).search(WORD_AFTER_CJK);
  const wordBreak = Math.max(window.lastIndexOf(" ", length - 1), afterWide);
  return start + (wordBreak > length / 2 ? wordBreak : length);
}

/** How many code units of a row fit in `columns`, in whole graphemes. */
function fittingLength(row: string, columns: number): number {
  if (isPrintableAscii(row.slice(0, columns + 1))) return Math.max(0, Math.min(row.length, columns));
  let length = 0;
  let width = 0;
  for (const grapheme of graphemesOf(row)) {
    width += graphemeWidth(grapheme);
    if (width > columns) break;
    length += grapheme.length;
  }
  return length;
}

function firstOf([first]: Iterable<string>): string | undefined {
  return first;
}
