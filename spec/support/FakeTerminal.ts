import { PassThrough, Writable } from "node:stream";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/headless";

/** A TTY stream in front of a real terminal emulator, with a keyboard. */
export class FakeTerminal extends Writable {
  readonly isTTY = true;
  readonly emulator: Terminal;
  readonly keyboard = Object.assign(new PassThrough(), {
    isTTY: true,
    isRaw: false,
    setRawMode: (isRaw: boolean) => void (this.keyboard.isRaw = isRaw),
  });
  written = "";

  constructor(
    public columns = 40,
    public rows = 12,
  ) {
    super({ decodeStrings: false, highWaterMark: 1 << 30 });
    // `convertEol` is what a TTY driver does to output.
    this.emulator = new Terminal({ cols: columns, rows, scrollback: 10_000, convertEol: true, allowProposedApi: true });
    this.emulator.loadAddon(new Unicode11Addon());
    this.emulator.unicode.activeVersion = "11";
  }

  override _write(text: string, _: string, done: () => void) {
    this.written += text;
    this.emulator.write(text);
    done();
  }

  async resize(columns: number, rows = this.rows) {
    await this.lines();
    this.emulator.resize((this.columns = columns), (this.rows = rows));
    this.emit("resize");
  }

  /** The scrollback and the window, without blank rows at the end. */
  async lines() {
    await new Promise<void>((resolve) => this.emulator.write("", resolve));
    const { active } = this.emulator.buffer;
    const rows = Array.from({ length: active.length }, (_, y) => active.getLine(y)!.translateToString(true).trimEnd());
    return rows.slice(0, rows.findLastIndex(Boolean) + 1);
  }

  /** Waits until some row holds `text`, and gives all rows. */
  async shows(text: string) {
    for (const deadline = Date.now() + 15_000; ;) {
      const lines = await this.lines();
      if (lines.some((line) => line.includes(text))) return lines;
      if (Date.now() > deadline) throw new Error(`"${text}" is not on the screen:\n${lines.join("\n")}`);
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  }

  /** The cell in which `text` begins, on a row with no wide character before it. */
  async cellOf(text: string) {
    const lines = await this.shows(text);
    const y = lines.findIndex((line) => line.includes(text));
    return this.emulator.buffer.active.getLine(y)!.getCell(lines[y].indexOf(text))!;
  }
}
