import { meetsStrictRules } from "../../../adapters/openai/meetsStrictRules.js";

const closed = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const text = { type: "string" };

describe("meetsStrictRules", () => {
  it("accepts closed objects, arrays, unions, references and properties named like keywords", () => {
    const schema = closed({
      oneOf: { type: ["string", "null"], format: "date" },
      list: { type: "array", items: { anyOf: [text, { $ref: "#/$defs/point" }] } },
    });
    expect(meetsStrictRules({ ...schema, $defs: { point: closed({ x: { type: "number" } }) } })).toBe(true);
  });

  it.each([
    ["a root that is not an object", { type: "array", items: text }],
    ["an optional property", { ...closed({ a: text }), required: [] }],
    ["an open object within", closed({ a: { type: "object", properties: {} } })],
    ["an open definition", { ...closed({}), $defs: { a: { type: "object" } } }],
    ["a value of any type", closed({ a: {} })],
    ["an array without items", closed({ a: { type: "array" } })],
    ["oneOf", closed({ a: { type: "string", oneOf: [text] } })],
    ["an unknown format", closed({ a: { ...text, format: "uri" } })],
    ["a lookahead", closed({ a: { ...text, pattern: "^(?!x)" } })],
    ["a reference with siblings", closed({ a: { $ref: "#", description: "Itself" } })],
    ["deep nesting", Array.from({ length: 11 }).reduce((inner) => closed({ inner }), text)],
    ["a huge enum", closed({ a: { type: "number", enum: Array.from({ length: 1001 }, (_, i) => i) } })],
  ])("refuses %s", (_name, schema) => expect(meetsStrictRules(schema)).toBe(false));
});
