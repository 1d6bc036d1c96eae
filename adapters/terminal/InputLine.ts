import type { Key } from "node:readline";
import { safeText } from "./safeText.js";
import type { Cursor } from "./Screen.js";
import { graphemesOf, graphemeWidth } from "./width.js";
import { expandTabs } from "./wrap.js";

const MAX_GRAPHEME_UNITS = 64;
const MAX_WORD_UNITS = 256;
/** Only about this much text on each side of the cursor is laid out, so a huge paste costs no more than a page. */
const WINDOW_UNITS = 1024;

/** Rows of input, and the cursor's place in them. */
export interface Layout {
  readonly rows: readonly string[];
  readonly cursor: Cursor;
}

/** The text that the user is typing, with the usual keys for editing it and for recalling earlier ones. */
export class InputLine {
  private before = "";
  private after = "";
  private readonly history: string[] = [];
  private recalled = 0;
  private draft = "";
  private laidOut: { inputs: unknown[]; layout: Layout } | undefined;

  /** All that has been typed. */
  get text(): string {
    return this.before + this.after;
  }

  /** Adds text at the cursor. */
  insert(text: string): void {
    this.before += text;
  }

  /** Turns a backslash just before the cursor into a new line. Returns whether there was one. */
  continueOnNewLine(): boolean {
    const isContinued = this.before.endsWith("\\");
    if (isContinued) this.before = `${this.before.slice(0, -1)}\n`;
    return isContinued;
  }

  /** Gives the text and starts again. The up arrow brings it back. */
  take(): string {
    const { text } = this;
    if (text.trim() && text !== this.history.at(-1)) this.history.push(text);
    this.recalled = this.history.length;
    this.before = this.after = "";
    return text;
  }

  /** Acts on a key. One that has no meaning here does nothing. */
  press(key: Key): void {
    const { before, after } = this;
    switch (`${key.ctrl ? "C-" : ""}${key.meta ? "M-" : ""}${key.name}`) {
      case "left":
      case "C-b":
        return this.move(-lastGrapheme(before));
      case "right":
      case "C-f":
        return this.move(firstGrapheme(after));
      case "C-left":
      case "M-left":
      case "M-b":
        return this.move(-lastWord(before));
      case "C-right":
      case "M-right":
      case "M-f":
        return this.move(firstWord(after));
      case "home":
      case "C-a":
        return this.move(-lastLine(before));
      case "end":
      case "C-e":
        return this.move(firstLine(after));
      case "up":
      case "C-p":
        return before.includes("\n") ? this.move(-lastLine(before) - 1) : this.recall(-1);
      case "down":
      case "C-n":
        return after.includes("\n") ? this.moveToNextLine() : this.recall(1);
      case "backspace":
        return this.remove(-lastGrapheme(before));
      case "delete":
      case "C-d":
        return this.remove(firstGrapheme(after));
      case "C-w":
      case "M-backspace":
        return this.remove(-lastWord(before));
      case "M-d":
        return this.remove(firstWord(after));
      case "C-u":
        return this.remove(-(lastLine(before) || lastGrapheme(before)));
      case "C-k":
        return this.remove(firstLine(after) || firstGrapheme(after));
      case "M-return":
      case "M-enter":
        return this.insert("\n");
      default:
        if (!key.ctrl && !key.meta && /^[\t\P{Cc}]+$/u.test(key.sequence ?? "")) this.insert(key.sequence!);
    }
  }

  /** At most `maxRows` rows of safe text around the cursor. */
  layOut(columns: number, maxRows: number): Layout {
    // Most frames are drawn for the answer, while the input stands still.
    const inputs = [this.before, this.after, columns, maxRows];
    if (!this.laidOut?.inputs.every((input, index) => input === inputs[index])) {
      this.laidOut = { inputs, layout: this.arrange(columns, maxRows) };
    }
    return this.laidOut.layout;
  }

  private arrange(columns: number, maxRows: number): Layout {
    // The window moves in steps, so that rows do not shift with each key.
    const start = Math.max(0, Math.floor(this.before.length / WINDOW_UNITS) - 1) * WINDOW_UNITS;
    const rows = [""];
    let column = 0;
    const add = (text: string): void => {
      for (const grapheme of graphemesOf(expandTabs(safeText(text)))) {
        const width = grapheme === "\n" ? 0 : graphemeWidth(grapheme);
        if (grapheme === "\n" || column + width > columns) {
          rows.push("");
          column = 0;
        }
        if (grapheme !== "\n") rows[rows.length - 1] += grapheme;
        column += width;
      }
    };
    add(this.before.slice(start));
    const cursor = { row: rows.length - 1, column };
    add(this.after.slice(0, WINDOW_UNITS));
    const top = Math.max(0, Math.min(cursor.row - (maxRows >> 1), rows.length - maxRows));
    return { rows: rows.slice(top, top + maxRows), cursor: { ...cursor, row: cursor.row - top } };
  }

  private move(units: number): void {
    const { text } = this;
    const at = this.before.length + units;
    this.before = text.slice(0, at);
    this.after = text.slice(at);
  }

  private moveToNextLine(): void {
    this.move(firstLine(this.after) + 1);
    this.move(firstLine(this.after));
  }

  private remove(units: number): void {
    if (units < 0) this.before = this.before.slice(0, units);
    else this.after = this.after.slice(units);
  }

  private recall(step: number): void {
    const index = this.recalled + step;
    if (index < 0 || index > this.history.length) return;
    if (this.recalled === this.history.length) this.draft = this.text;
    this.recalled = index;
    this.before = this.history[index] ?? this.draft;
    this.after = "";
  }
}

// Each gives a length in code units.
const firstGrapheme = (text: string) => [...graphemesOf(text.slice(0, MAX_GRAPHEME_UNITS))][0]?.length ?? 0;
const lastGrapheme = (text: string) => [...graphemesOf(text.slice(-MAX_GRAPHEME_UNITS))].at(-1)?.length ?? 0;
const firstWord = (text: string) => /^\s*\S*/.exec(text)![0].length;
const lastWord = (text: string) =>
  /\S*\s*$/.exec(text.slice(-MAX_WORD_UNITS).replace(/^[\udc00-\udfff]/, ""))![0].length;
const firstLine = (text: string) => /^[^\n]*/.exec(text)![0].length;
const lastLine = (text: string) => text.length - text.lastIndexOf("\n") - 1;
