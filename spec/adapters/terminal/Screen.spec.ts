import fc from "fast-check";
import { Screen } from "../../../adapters/terminal/Screen.js";
import { FakeTerminal } from "../../support/FakeTerminal.js";

const frame = (live, finished = []) => ({ finished, live, cursor: { row: live.length - 1, column: 0 } });

describe("Screen", () => {
  it("rewrites only the rows that changed, and nothing when none did", () => {
    const screen = new Screen();
    screen.draw(frame(["first", "second", "third"]), 20, 5);
    expect(screen.draw(frame(["first", "second", "third"]), 20, 5)).toBe("");
    expect(screen.draw(frame(["first", "changed", "third"]), 20, 5).match(/first|changed|third/g)).toEqual(["changed"]);
  });

  it("leaves all finished rows, then the live rows that fit, after any series of frames", async () => {
    const row = fc.constantFrom("a", "bb", "世界世界世", "0123456789");
    const frames = fc.array(fc.tuple(fc.array(row, { minLength: 1 }), fc.array(row, { maxLength: 2 })), {
      minLength: 1,
    });
    await fc.assert(
      fc.asyncProperty(frames, async (series) => {
        const [terminal, screen] = [new FakeTerminal(10, 5), new Screen()];
        terminal.write("$ run\n");
        for (const [live, finished] of series) terminal.write(screen.draw(frame(live, finished), 10, 5));
        const finished = series.flatMap(([, rows]) => rows);
        expect(await terminal.lines()).toEqual(["$ run", ...finished, ...series.at(-1)[0].slice(-5)]);
      }),
      { seed: 3, numRuns: 60 },
    );
  });

  it("keeps count of rows when the terminal finds one wider than expected", async () => {
    const [terminal, screen] = [new FakeTerminal(6, 5), new Screen()];
    terminal.write(screen.draw(frame(["abc👩‍👩‍👧d", "x"], ["kept"]), 6, 5));
    terminal.write(screen.draw(frame(["new", "y"]), 6, 5));
    expect(await terminal.lines()).toEqual(["kept", "new", "y"]);
  });

  it("erases live rows that a narrower window has folded", async () => {
    const [terminal, screen] = [new FakeTerminal(20, 10), new Screen()];
    terminal.write(screen.draw(frame(["a row of 19 columns", ""], ["kept"]), 20, 10));
    await terminal.resize(8);
    terminal.write(screen.draw(frame(["narrow", ""]), 8, 10));
    expect(await terminal.lines()).toEqual(["kept", "narrow"]);
  });
});
