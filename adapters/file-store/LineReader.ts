const LF = 0x0a;
const CR = 0x0d;

/** A cursor over the lines of a file. They are decoded one by one, since a file may be longer than the longest string. */
export class LineReader {
  /** Without the white space around it, which includes a BOM. */
  text = "";
  /** From 1. */
  number = 0;
  /** The offset of its first byte. */
  start = 0;

  private end = -1;
  private nextLf = -1;
  private nextCr = -1;

  constructor(private readonly file: Buffer) {}

  get bytes(): Buffer {
    return this.file.subarray(this.start, this.end);
  }

  /** Whether a line break ends it. */
  get hasBreak(): boolean {
    return this.end < this.file.length;
  }

  /** Moves to the next line that is not blank, and says whether there is one. */
  advance(): boolean {
    do {
      this.start = this.end + (this.nextLf === this.end + 1 && this.nextCr === this.end ? 2 : 1);
      if (this.start >= this.file.length) return false;
      if (this.nextLf < this.start) this.nextLf = this.find(LF);
      if (this.nextCr < this.start) this.nextCr = this.find(CR);
      this.end = Math.min(this.nextLf, this.nextCr);
      this.text = this.file.toString(undefined, this.start, this.end).trim();
      this.number++;
    } while (!this.text);
    return true;
  }

  private find(byte: number): number {
    const index = this.file.indexOf(byte, this.start);
    return index < 0 ? this.file.length : index;
  }
}
