import fc from "fast-check";
import { PartialArgsWriter } from "../../../adapters/google/PartialArgsWriter.js";
import { chunkLengths, cut } from "../../support/chunking.js";

function textOf(args) {
  const writer = new PartialArgsWriter();
  return args.map((arg) => writer.write(arg)).join("") + writer.finish();
}

function partialArgsOf(value, jsonPath, lengths) {
  if (value === null) return [{ jsonPath, nullValue: null }];
  if (typeof value === "number") return [{ jsonPath, numberValue: value }];
  if (typeof value === "boolean") return [{ jsonPath, boolValue: value }];
  if (typeof value === "string") {
    const pieces = cut(value, lengths).map((stringValue) => ({ jsonPath, stringValue, willContinue: true }));
    return [...pieces, { jsonPath, stringValue: "" }];
  }
  const stepOf = (key) =>
    Array.isArray(value) ? `[${key}]` : /^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return Object.entries(value).flatMap(([key, field]) => partialArgsOf(field, jsonPath + stepOf(key), lengths));
}

// Paths lead only to plain values, so the format cannot express an empty container.
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.string({ unit: "binary" }),
    fc.integer(),
    fc.constantFrom(true, false, null),
    tie("array"),
    tie("object"),
  ),
  array: fc.array(tie("value"), { minLength: 1, maxLength: 3 }),
  object: fc.dictionary(fc.string(), tie("value"), { minKeys: 1, maxKeys: 3 }),
}));

describe("PartialArgsWriter", () => {
  it("rebuilds any object, wherever its strings are cut", () => {
    const property = fc.property(object, chunkLengths, (value, lengths) => {
      expect(JSON.stringify(JSON.parse(textOf(partialArgsOf(value, "$", lengths))))).toBe(JSON.stringify(value));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("reads names in single quotes, and dotted names with any characters", () => {
    const args = [String.raw`$['it\'s "a.b"']`, "$.file-name", "$.größe"].map((jsonPath) => ({
      jsonPath,
      numberValue: 0,
    }));
    expect(JSON.parse(textOf(args))).toEqual({ 'it\'s "a.b"': 0, "file-name": 0, größe: 0 });
  });

  it.each([
    ["a closed object", ["$.a.x", "$.b", "$.a.y"]],
    ["a repeated key", ["$.a", "$.a"]],
    ["a gap in an array", ["$.a[0]", "$.a[2]"]],
    ["a field of a number", ["$.a", "$.a.b"]],
    ["a key in an array", ["$.a[0]", "$.a.b"]],
    ["an index in an object", ["$.a.b", "$.a[1]"]],
    ["no root", ["a.b"]],
    ["an unclosed bracket", ["$.a[0"]],
  ])("refuses a path with %s", (_, paths) => {
    expect(() => textOf(paths.map((jsonPath) => ({ jsonPath, numberValue: 1 })))).toThrow(paths.at(-1));
  });
});
