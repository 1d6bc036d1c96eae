import { stripVTControlCharacters } from "node:util";
import { widthOf } from "./width.js";

/** A place in the live rows, counted from zero. */
export interface Cursor {
  readonly row: number;
  readonly column: number;
}

/** What to show next. Rows hold safe text and styles, and are no wider than the terminal. */
export interface Frame {
  /** Rows that go to the scrollback, and are never touched again. */
  readonly finished: readonly string[];
  /** The rows below them, which replace those of the last frame. There is at least one. */
  readonly live: readonly string[];
  readonly cursor: Cursor;
}

const CSI = "\x1b[";
const ERASE_ROW = `\r${CSI}K`;
// From the second column, because tmux copies the screen to its history when it is erased from the top left corner.
const ERASE_DOWN = `${ERASE_ROW}${CSI}C${CSI}J\r`;
const [BEGIN_UPDATE, END_UPDATE] = [`${CSI}?2026h`, `${CSI}?2026l`];
const [WRAP_OFF, WRAP_ON] = [`${CSI}?7l`, `${CSI}?7h`];

/** The line diff: it gives the control sequences that turn one frame into the next. It leaves no mode set. */
export class Screen {
  private live: readonly string[] = [];
  private cursor: Cursor = { row: 0, column: 0 };
  private columns = 0;

  /** What to write to show `frame` on a terminal of this size. Live rows that do not fit are left out from the top. */
  draw(frame: Frame, columns: number, rows: number): string {
    const hidden = Math.min(frame.cursor.row, Math.max(0, frame.live.length - rows));
    const live = frame.live.slice(hidden, hidden + rows);
    const cursor = { row: frame.cursor.row - hidden, column: frame.cursor.column };

    let out = "";
    if (frame.finished.length > 0 || columns !== this.columns || this.live.length > rows) out += this.erase(columns);
    for (const row of frame.finished) out += `${row}\r\n`;
    const changes = this.rewrite(live);
    // Terminals disagree on the width of some emoji. A live row that wrapped would spoil the count of rows.
    if (changes) out += WRAP_OFF + changes + WRAP_ON;
    if (!out && cursor.row === this.cursor.row && cursor.column === this.cursor.column) return "";
    out += `${this.moveTo(cursor.row)}${CSI}${cursor.column + 1}G`;
    this.cursor = cursor;
    this.columns = columns;
    return BEGIN_UPDATE + out + END_UPDATE;
  }

  /** What to write to remove the live rows, and leave the cursor where they began. */
  erase(columns: number): string {
    if (this.live.length === 0) return "";
    let { row } = this.cursor;
    if (columns < this.columns) {
      // The terminal has folded each row that no longer fits.
      for (const above of this.live.slice(0, this.cursor.row)) {
        row += Math.max(0, Math.ceil(widthOf(stripVTControlCharacters(above)) / columns) - 1);
      }
      row += Math.floor(this.cursor.column / columns);
    }
    this.live = [];
    this.cursor = { row: 0, column: 0 };
    return (row > 0 ? `${CSI}${row}A` : "") + ERASE_DOWN;
  }

  private rewrite(live: readonly string[]): string {
    let out = "";
    live.forEach((row, index) => {
      if (row !== this.live[index]) out += this.moveTo(index) + ERASE_ROW + row;
    });
    if (live.length < this.live.length) out += this.moveTo(live.length) + ERASE_DOWN;
    this.live = live;
    return out;
  }

  private moveTo(row: number): string {
    const distance = row - this.cursor.row;
    this.cursor = { ...this.cursor, row };
    // A line feed scrolls at the bottom of the window, where "cursor down" would stop.
    return distance < 0 ? `${CSI}${-distance}A` : "\n".repeat(distance);
  }
}
