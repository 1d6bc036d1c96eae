import fc from "fast-check";
import { stringifyWellFormed } from "../../../adapters/provider/stringifyWellFormed.js";
import { resolveThinking } from "../../../adapters/provider/thinking.js";
import { alternatingTurns, groupResults } from "../../../adapters/history/turns.js";
import { textOf } from "../../../lib/messages.js";
import { model } from "../../support/building.js";
import { response, result, text, user } from "../../support/history.js";

describe("stringifyWellFormed", () => {
  it("replaces lone surrogates and nothing else, in keys and values", () => {
    const strings = fc.string({ unit: fc.constantFrom("\ud83c", "\udf89", "\\", "ud83c", "a", '"') });
    fc.assert(
      fc.property(strings, (string) => {
        const repaired = string.toWellFormed();
        expect(JSON.parse(stringifyWellFormed({ [string]: string }))).toEqual({ [repaired]: repaired });
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe("resolveThinking", () => {
  it("says nothing unless asked, or for a model that does not reason", () => {
    expect(resolveThinking(model, undefined)).toBeUndefined();
    expect(resolveThinking({ ...model, reasoning: false }, "high")).toBeUndefined();
  });

  it.each([
    ["low", {}, "low", "low"],
    ["off", { off: null, minimal: null }, "low", "low"],
    ["max", { max: null, xhigh: null }, "high", "high"],
    ["medium", { medium: "MID" }, "medium", "MID"],
    ["minimal", { minimal: "least" }, "minimal", "least"],
  ])("fits %s to %j", (wanted, thinkingLevelMap, level, word) => {
    expect(resolveThinking({ ...model, thinkingLevelMap }, wanted, { minimal: null })).toEqual({ level, word });
  });

  it("names the levels when given another word", () => {
    expect(() => resolveThinking(model, "hard")).toThrow(/"hard".*off, minimal/);
  });
});

describe("turns", () => {
  const history = [user("a"), response(model, [text("b")]), result("1", "c"), result("2", "d"), user("e")];

  it("joins each side's neighbouring messages, across one that has no blocks", () => {
    const contents = (blocksOf) => alternatingTurns(history, blocksOf).map(({ content }) => content.join(""));
    expect(contents((message) => [textOf(message)])).toEqual(["a", "b", "cde"]);
    expect(contents((message) => (message.role === "assistant" ? [] : [textOf(message)]))).toEqual(["acde"]);
  });

  it("gathers runs of results", () => {
    expect(groupResults(history)).toEqual([history[0], history[1], history.slice(2, 4), history[4]]);
  });
});
