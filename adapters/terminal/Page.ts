import { LOOKS, type Look, type Paint } from "./style.js";
import { wrap } from "./wrap.js";

/** Where a transcript puts its paragraphs. */
export interface Page {
  /** The width that a one-row summary should fit. */
  readonly columns: number;
  /** Starts a paragraph, after the last one has ended, with a blank line between them if `gap` is set. */
  begin(look: Look, gap: boolean): void;
  /** Adds safe text to it. */
  add(text: string): void;
  /** Ends its last line, if that is open. */
  end(): void;
}

const indentOf = (look: Look): string => look.indent ?? " ".repeat(look.mark.length);

/** A page for a terminal. It keeps only the row that is being written, and the finished rows until they are taken. */
export class WrappedPage implements Page {
  private finished: string[] = [];
  private openRow = "";
  private look = LOOKS.answer;
  private mark = "";
  private endsWithBlankRow = false;

  constructor(
    private readonly measure: () => number,
    private readonly paint: Paint,
  ) {}

  get columns(): number {
    return this.measure();
  }

  begin(look: Look, gap: boolean): void {
    if (gap && !this.endsWithBlankRow) this.finished.push("");
    this.look = look;
    this.mark = look.mark;
  }

  add(text: string): void {
    const rows = wrap(this.openRow + text, Math.max(1, this.columns - this.mark.length));
    this.openRow = rows.pop()!;
    for (const row of rows) this.finish(row);
  }

  end(): void {
    if (this.openRow) this.finish(this.openRow);
    this.openRow = "";
  }

  /** The rows finished since the last call, and the one that is still being written. */
  take(): { finished: string[]; open: string[] } {
    // The window may have narrowed.
    this.add("");
    const { finished } = this;
    this.finished = [];
    return { finished, open: this.openRow ? [this.painted(this.openRow)] : [] };
  }

  private finish(row: string): void {
    this.finished.push(this.painted(row));
    this.endsWithBlankRow = !row;
    this.mark = indentOf(this.look);
  }

  private painted(row: string): string {
    const { style, markStyle = style } = this.look;
    return this.paint(markStyle, this.mark) + this.paint(style, row);
  }
}

/** A page for a file or a pipe: no wrapping and no styles, and text is passed on as it comes. */
export class PlainPage implements Page {
  readonly columns = 200;
  private text = "";
  private mark = "";
  private indent = "";
  private isLineOpen = false;

  begin(look: Look, gap: boolean): void {
    if (gap) this.text += "\n";
    this.mark = look.mark;
    this.indent = indentOf(look);
  }

  add(text: string): void {
    for (const line of text.match(/[^\n]+\n?|\n/g) ?? []) {
      this.text += this.isLineOpen ? line : this.mark + line;
      this.isLineOpen = !line.endsWith("\n");
      this.mark = this.indent;
    }
  }

  end(): void {
    if (this.isLineOpen) this.add("\n");
  }

  /** The text added since the last call. */
  take(): string {
    const { text } = this;
    this.text = "";
    return text;
  }
}
