import { PassThrough } from "node:stream";
import { lastValueFrom, tap } from "rxjs";
import { InputLine } from "../../../adapters/terminal/InputLine.js";
import { readKeys } from "../../../adapters/terminal/readKeys.js";

const [UP, DOWN, RIGHT, LEFT] = ["\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"];

async function type(keys, line = new InputLine()) {
  const edit = (key) => (typeof key === "string" ? line.insert(key) : line.press(key));
  await lastValueFrom(readKeys(new PassThrough().end(keys)).pipe(tap(edit)));
  return line;
}

describe("InputLine", () => {
  it.each([
    ["deletes a whole emoji", "a👩‍👩‍👧\x7fb", "ab"],
    ["moves by grapheme", `e\u0301世🇯🇵${LEFT}${LEFT}${LEFT}${RIGHT}|`, "e\u0301|世🇯🇵"],
    ["goes to either end", "bc\x01a\x05d", "abcd"],
    ["deletes a word", "one two  \x17x", "one x"],
    ["moves by word", "one two\x1bb|\x01\x1bf!", "one! |two"],
    ["deletes to either end", `abcd${LEFT}\x0b${LEFT}\x15`, "c"],
    ["deletes forwards", "abc\x01\x1b[3~\x04", "c"],
    ["moves between lines", `a\x1b\rb${UP}1${DOWN}2`, "a1\nb2"],
    ["ignores keys that it does not know", "a\x1bOP\x1b[5~\x07\x1bzb", "ab"],
    ["takes a paste as text", "\x1b[200~a\r\nb\r\x03\x1b[D\x1b[201~!", "a\nb\n\x03\x1b[D!"],
    ["finds the end of a paste that ends in half a sequence", "\x1b[200~a\x1b[\x1b[201~\x01!", "!a\x1b["],
  ])("%s", async (_, keys, text) => {
    expect((await type(keys)).text).toBe(text);
  });

  it("recalls earlier lines, and returns to the draft", async () => {
    const line = new InputLine();
    for (const text of ["one", "two"]) (await type(text, line)).take();
    expect((await type(`draft${UP}${UP}${UP}`, line)).text).toBe("one");
    expect((await type(DOWN + DOWN + DOWN, line)).text).toBe("draft");
  });

  it("places the cursor by columns, and shows controls as signs", async () => {
    const line = await type(`\x1b[200~\x1b世界世界x\x1b[201~${LEFT}`);
    expect(line.layOut(6, 5)).toEqual({ rows: ["␛世界", "世界x"], cursor: { row: 1, column: 4 } });
  });

  it("lays out only the rows around the cursor", () => {
    const line = new InputLine();
    line.insert(`${"line\n".repeat(100_000)}end`);
    expect(line.layOut(10, 3)).toEqual({ rows: ["line", "line", "end"], cursor: { row: 2, column: 3 } });
  });
});
