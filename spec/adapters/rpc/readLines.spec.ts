import { Readable } from "node:stream";
import fc from "fast-check";
import { readLines, TOO_LONG } from "../../../adapters/rpc/readLines.js";

const linesOf = (chunks, maxBytes = 100) =>
  Readable.from(readLines(Readable.from(chunks), maxBytes))
    .map((line) => (line === TOO_LONG ? line : `${line}`))
    .toArray();

describe("readLines", () => {
  it("splits on LF alone, wherever chunks end", async () => {
    const bytes = Buffer.from(`a\u2028b\u2029\rc\n\n世界🎉\r\n${"x".repeat(101)}\n${"y".repeat(100)}\nlast`);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 40, size: "max" }), async (cuts) => {
        const ends = [...cuts.sort((a, b) => a - b), bytes.length];
        const lines = await linesOf(ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)));
        expect(lines).toEqual(["a\u2028b\u2029\rc", "", "世界🎉\r", TOO_LONG, "y".repeat(100), "last"]);
      }),
      { seed: 4 },
    );
  });

  it("reports a line that never ends once, as soon as it passes the limit", async () => {
    expect(await linesOf(Array(50).fill("x".repeat(60)))).toEqual([TOO_LONG]);
  });
});
