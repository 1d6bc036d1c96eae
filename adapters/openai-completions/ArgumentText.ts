const EMPTY_OBJECT = "{}";

/** Whether a piece of argument text could be the first. */
export function opensObject(piece: string): boolean {
  return /^\s*\{/.test(piece);
}

/** The argument text of one call, without the `{}` and the repeats that some servers put before and after it. */
export class ArgumentText {
  /** The text so far. */
  text = "";
  private pieces = 0;
  /** Scanned only on demand, and once, since a server that labels its calls well never needs it. */
  private unscanned = "";
  private depth = 0;
  private hasOpened = false;
  private isInString = false;
  private isEscaped = false;

  /** Whether all that has come is one `{}`, which the real arguments may yet replace. */
  get isPlaceholder(): boolean {
    return this.pieces === 1 && this.text === EMPTY_OBJECT;
  }

  /** Adds a piece, and gives the text that can now be passed on. */
  push(piece: string): string {
    if (piece === "" || ((piece === EMPTY_OBJECT || piece === this.text) && this.isComplete())) return "";
    const followsPlaceholder = this.isPlaceholder;
    if (followsPlaceholder && opensObject(piece)) this.text = "";
    else this.pieces++;
    this.text += piece;
    this.unscanned += piece;
    return followsPlaceholder ? this.text : this.isPlaceholder ? "" : piece;
  }

  /** Whether an object has opened and closed. */
  isComplete(): boolean {
    for (const character of this.unscanned) {
      if (this.isEscaped) this.isEscaped = false;
      else if (character === '"') this.isInString = !this.isInString;
      else if (this.isInString) this.isEscaped = character === "\\";
      else if (character === "{") this.depth++;
      else if (character === "}") this.depth--;
      this.hasOpened ||= this.depth > 0;
    }
    this.unscanned = "";
    return this.hasOpened && this.depth === 0;
  }

  /** Whether `piece` repeats, whole, what has already come in several. */
  isEchoedBy(piece: string): boolean {
    return this.pieces > 1 && piece === this.text;
  }
}
