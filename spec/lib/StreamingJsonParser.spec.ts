import fc from "fast-check";
import { parseStreamingJson } from "rx-assistant";
import { StreamingJsonParser } from "../../lib/StreamingJsonParser.js";
import { chunkLengths, cut } from "../support/chunking.js";

function previewsOf(deltas) {
  const parser = new StreamingJsonParser();
  return deltas.map((delta) => (parser.push(delta), parser.preview()));
}

function isPrefix(part, whole) {
  if (part === undefined) return true;
  if (typeof part === "string") return whole.startsWith(part);
  if (typeof part !== "object" || part === null) return part === whole;
  return (
    Array.isArray(part) === Array.isArray(whole) && Object.keys(part).every((key) => isPrefix(part[key], whole[key]))
  );
}

const escapeAll = (json) =>
  json.replace(/[^\n -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

describe("StreamingJsonParser", () => {
  it("agrees with JSON.parse at the end, is a prefix of it on the way, and never changes a preview", () => {
    const values = fc.dictionary(
      fc.oneof(fc.string(), fc.constant("__proto__")),
      fc.jsonValue({ stringUnit: "binary" }),
    );
    const property = fc.property(values, chunkLengths, fc.boolean(), (value, lengths, isOrnate) => {
      const text = isOrnate ? escapeAll(JSON.stringify(value, null, 1)) : JSON.stringify(value);
      const parser = new StreamingJsonParser();
      const seen = cut(text, lengths).map((delta) => {
        parser.push(delta);
        const preview = parser.preview();
        return { preview, then: JSON.stringify(preview) };
      });
      expect(JSON.stringify(parser.current())).toBe(JSON.stringify(JSON.parse(text)));
      expect(seen.every(({ preview }) => isPrefix(preview, JSON.parse(text)))).toBe(true);
      expect(seen.every(({ preview, then }) => JSON.stringify(preview) === then)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });

  it("shows strings as they grow, and numbers once they are whole", () => {
    expect(previewsOf(['{"a":"x', "\\", 'n","b":1', "2", ',"c":[tr', "ue]}"])).toEqual([
      { a: "x" },
      { a: "x" },
      { a: "x\n" },
      { a: "x\n" },
      { a: "x\n", b: 12, c: [] },
      { a: "x\n", b: 12, c: [true] },
    ]);
  });

  it("stops growing at text that is not JSON", () => {
    expect(previewsOf(['{"a":1,', "oops", '"b":2}']).at(-1)).toEqual({ a: 1 });
  });

  it("copies a long array a bounded number of times for each character", () => {
    const copiedPerCharacter = (count) => {
      const text = JSON.stringify(Array.from({ length: count }, (_, id) => ({ id, name: "some name" })));
      const parser = new StreamingJsonParser();
      let [copied, last] = [0, undefined];
      for (const delta of cut(text, [12])) {
        parser.push(delta);
        if (last !== (last = parser.preview())) copied += last.length;
      }
      return copied / text.length;
    };
    expect(copiedPerCharacter(60_000)).toBeLessThan(40);
  });
});

describe("parseStreamingJson", () => {
  it.each([
    ['{"a":[1,{"b":"c', { a: [1, { b: "c" }] }],
    ['{"a":1}', { a: 1 }],
    ["[1]", {}],
    ["not json", {}],
    [undefined, {}],
  ])("reads %s", (text, expected) => expect(parseStreamingJson(text)).toEqual(expected));
});
