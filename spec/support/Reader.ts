import { Writable } from "node:stream";

/** The far end of a pipe, which can stop reading. */
export class Reader extends Writable {
  readonly chunks: string[] = [];
  private isStalled = false;
  private takeNext: (() => void) | undefined;

  constructor() {
    super({ decodeStrings: false });
  }

  get text() {
    return this.chunks.join("");
  }

  get records() {
    return this.text
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  stall() {
    this.isStalled = true;
    return this;
  }

  resume() {
    this.isStalled = false;
    this.takeNext?.();
  }

  override _write(chunk: string, _: string, done: () => void) {
    this.chunks.push(chunk);
    if (this.isStalled) this.takeNext = done;
    else setImmediate(done);
  }
}
