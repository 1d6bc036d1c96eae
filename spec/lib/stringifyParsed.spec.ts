import fc from "fast-check";
import { stringifyParsed } from "../../lib/stringifyParsed.js";

describe("stringifyParsed", () => {
  it("writes back any JSON from inside nesting that JSON.stringify cannot follow", () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      const text = '{"a":['.repeat(10_000) + JSON.stringify(value) + ',""]}'.repeat(10_000);
      expect(() => JSON.stringify(JSON.parse(text))).toThrow();
      expect(stringifyParsed(JSON.parse(text))).toBe(text);
    });
    fc.assert(property, { seed: 1, numRuns: 10 });
  });
});
