const PIECES_PER_JOIN = 16;

/**
 * A string that is built from many small pieces. With `+=` alone each piece stays a node of a rope, which takes several
 * times its own size and must be traced by the garbage collector. This joins them as it goes.
 */
export class GrowingText {
  private pieces: string[] = [];
  /** `joined` and the first `piecesRead` pieces. */
  private read: string;
  private piecesRead = 0;

  constructor(private joined: string = "") {
    this.read = joined;
  }

  /** The text so far. It is cheap to ask after each piece. */
  get value(): string {
    while (this.piecesRead < this.pieces.length) this.read += this.pieces[this.piecesRead++]!;
    return this.read;
  }

  /** Adds a piece. */
  append(piece: string): this {
    if (this.pieces.push(piece) < PIECES_PER_JOIN) return this;
    this.read = this.joined += this.pieces.join("");
    this.pieces = [];
    this.piecesRead = 0;
    return this;
  }
}
