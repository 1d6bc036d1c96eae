import fc from "fast-check";
import { EventParser } from "../../../adapters/provider/EventParser.js";
import { commonLayout, EventTemplate } from "../../../adapters/provider/EventTemplate.js";
import { tryParseJson } from "../../../lib/json.js";

const anyString = fc.oneof(
  fc.string(),
  fc.string({ unit: "binary" }),
  fc.constantFrom("\ud83c", "__proto__", '\\"', "0"),
);
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    anyString,
    fc.double(),
    fc.nat(3),
    fc.constantFrom(null, true, false),
    tie("array"),
    tie("object"),
  ),
  array: fc.array(tie("value"), { maxLength: 3 }),
  object: fc.dictionary(anyString, tie("value"), { maxKeys: 4 }),
}));

/** The same JSON with some of its strings and numbers replaced. */
const vary = (json, random) =>
  JSON.stringify(JSON.parse(json), (_key, value) => {
    if (typeof value === "string") return random(fc.boolean) ? random(() => anyString) : value;
    return typeof value === "number" && random(fc.boolean) ? random(fc.double) : value;
  });

describe("EventTemplate", () => {
  it("reads a text exactly as JSON.parse does, or not at all", () => {
    const damage = fc.record({
      at: fc.nat(),
      drop: fc.nat(2),
      add: fc.constantFrom(...'"\\\n ,:}]0-.eu', "", "1e999"),
    });
    const property = fc.property(object, fc.gen(), fc.array(damage), (value, random, damages) => {
      const [first, second] = [JSON.stringify(value), vary(JSON.stringify(value), random)];
      const layout = commonLayout(JSON.parse(first), JSON.parse(second));
      fc.pre(layout !== undefined);
      const template = new EventTemplate(layout, "");
      const read = [template.read(first), template.read(second)];
      expect(read).toEqual([JSON.parse(first), JSON.parse(second)]);

      for (const { at, drop, add } of damages) {
        const text = second.slice(0, at % second.length) + add + second.slice((at % second.length) + drop);
        expect(template.read(text) ?? tryParseJson(text)).toEqual(tryParseJson(text));
      }
    });
    fc.assert(property, { seed: 4, numRuns: 1000 });
  });
});

describe("EventParser", () => {
  const parsesOf = (texts) => {
    const expected = texts.map(tryParseJson);
    const parser = new EventParser();
    const parse = jest.spyOn(JSON, "parse");
    const events = texts.map((text) => parser.parse(text));
    const count = parse.mock.calls.length;
    parse.mockRestore();
    expect(events).toEqual(expected);
    return count;
  };
  const many = (make) => Array.from({ length: 3000 }, (_, index) => make(index));

  it.each([
    ["compact", (n) => `{"n":${n},"delta":{"text":"w${n}"},"list":[]}`],
    ["padded", (n) => `{"delta":{"text":"w${n}"}${" ".repeat(n % 5)}}${" ".repeat(n % 3)}`],
    ["spaced", (n) => `{"parts": [{"text": "w${n}"}],"usage": {"in": 1, "out": ${n}}}`],
    ["changing", (n) => (n < 1500 ? `{"thinking":"w${n}"}` : `{"text":"w${n}"}`)],
  ])("stops parsing %s events once it knows their layout", (_name, make) => {
    expect(parsesOf(many(make))).toBeLessThan(1100);
  });

  it.each([
    ["long", (n) => `{"text":"${"w".repeat(1024)}${n}"}`],
    ["not objects", (n) => `${n}`],
    ["not JSON", (n) => `{"text":"${n}`],
  ])("leaves events that are %s to JSON.parse", (_name, make) => expect(parsesOf(many(make))).toBe(3000));
});
