import fc from "fast-check";
import { safeText, SafeTextStream } from "../../../adapters/terminal/safeText.js";

describe("safeText", () => {
  it.each([
    ["\x1b[2J", "␛[2J"],
    ["\x1b]52;c;aGk=\x07", "␛]52;c;aGk=␇"],
    ["\x9b2J\x90", "<U+009B>2J<U+0090>"],
    ["yes\rno\b\0\x7f", "yes␍no␈␀<U+007F>"],
    ["a\u202eb\u2066c\u2028", "a<U+202E>b<U+2066>c<U+2028>"],
    ["half \ud83c", "half \ufffd"],
    ["one\r\ntwo", "one\ntwo"],
  ])("shows %j as %j", (text, shown) => {
    expect(safeText(text)).toBe(shown);
  });

  it("leaves ordinary text alone", () => {
    const text = "tab\there\n世界 👩‍👩‍👧 é שלום می\u200cخواهم";
    expect(safeText(text)).toBe(text);
  });

  it("gives the same text however a stream is split", () => {
    const piece = fc.constantFrom("a", "\r", "\n", "\x1b", "[", "\ud83c", "\udf89", "\x9b", "");
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
        const stream = new SafeTextStream();
        expect(pieces.map((text) => stream.push(text)).join("") + stream.end()).toBe(safeText(pieces.join("")));
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
