/** The argument text of one call, which can say whether its object has closed. */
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

  /** Adds a piece. */
  push(piece: string): void {
    if (piece === "") return;
    this.text += piece;
    this.unscanned += piece;
    this.pieces++;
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
    return this.pieces > 1 && piece.length === this.text.length && piece === this.text && this.isComplete();
  }
}
