import fc from "fast-check";
import { widthOf } from "../../../adapters/terminal/width.js";
import { clip, clipStart, wrap } from "../../../adapters/terminal/wrap.js";

describe("widthOf", () => {
  it.each([
    ["abc", 3],
    ["世界", 4],
    ["ｶﾀ", 2],
    ["한", 2],
    ["한".normalize("NFD"), 2],
    ["e\u0301", 1],
    ["ที่", 1],
    ["🎉", 2],
    ["🫠", 2],
    ["👩‍👩‍👧", 2],
    ["👍🏽", 2],
    ["🇯🇵", 2],
    ["❤️", 2],
    ["©↔✔", 3],
    ["\u200b", 0],
  ])("measures %s as %i", (text, width) => {
    expect(widthOf(text)).toBe(width);
  });
});

describe("wrap", () => {
  it.each([
    ["the quick brown fox", 10, ["the quick", "brown fox"]],
    ["exactly 10 more", 10, ["exactly 10", "more"]],
    ["abcdefghijkl", 5, ["abcde", "fghij", "kl"]],
    ["a\n\n\tb\n", 10, ["a", "", "    b", ""]],
    ["你好世界再见", 5, ["你好", "世界", "再见"]],
    ["abcd👩‍👩‍👧e", 5, ["abcd", "👩‍👩‍👧e"]],
    ["请你现在使用Node", 14, ["请你现在使用", "Node"]],
    ["世界", 1, ["世", "界"]],
  ])("breaks %j at %i columns", (text, columns, rows) => {
    expect(wrap(text, columns)).toEqual(rows);
  });

  it("bounds a row of endless combining marks", () => {
    const text = `e${"\u0301\u{1d167}".repeat(2000)}`;
    const rows = wrap(text, 10);
    expect(rows.join("")).toBe(text);
    expect(rows.filter((row) => row.length > 80 || !row.isWellFormed())).toEqual([]);
  });

  it("fits each row, loses only spaces, and carries on from its last row", () => {
    const piece = fc.constantFrom("a", "word", " ", "\n", "世", "🎉", "\u0301", "\u200d", "👩", "❤", "\ufe0f", "🇯");
    fc.assert(
      fc.property(
        fc.array(piece, { maxLength: 60, size: "max" }),
        fc.integer({ min: 4, max: 12 }),
        (pieces, columns) => {
          const whole = wrap(pieces.join(""), columns);
          const streamed = [""];
          for (const text of pieces) streamed.push(...wrap(streamed.pop() + text, columns));
          expect(streamed).toEqual(whole);
          expect(whole.filter((row) => widthOf(row) > columns)).toEqual([]);
          expect(whole.join("").replaceAll(" ", "")).toBe(pieces.join("").replace(/[ \n]/g, ""));
        },
      ),
      { seed: 2, numRuns: 300 },
    );
  });
});

describe("clip", () => {
  it.each([
    ["short", 5, "short"],
    ["longer", 5, "long…"],
    ["世界世界", 6, "世界…"],
    ["a\nb\x1b", 9, "a b␛"],
    ["abc", 0, ""],
  ])("fits %j in %i columns", (text, columns, row) => {
    expect(clip(text, columns)).toBe(row);
  });
});

describe("clipStart", () => {
  it.each([
    ["short", 5, "short"],
    ["longer", 5, "…nger"],
    ["世界再见", 6, "…再见"],
    ["世界再见", 5, "…再见"],
    ["abc", -1, ""],
  ])("fits the end of %j in %i columns", (text, columns, row) => {
    expect(clipStart(text, columns)).toBe(row);
  });
});
