import * as v from "valibot";
import { z } from "zod";
import { validate } from "../../lib/validate.js";

const objectWith = (properties, rest = {}) => ({ type: "object", properties, ...rest });

describe("validate", () => {
  it.each([
    ["JSON Schema", objectWith({ rows: { type: "array", items: objectWith({ "a/é": { type: "string" } }) } })],
    ["zod", z.object({ rows: z.array(z.object({ "a/é": z.string() })) })],
    ["valibot", v.object({ rows: v.array(v.object({ "a/é": v.string() })) })],
  ])("names the failing field, and only that, with %s", (_, schema) => {
    expect(validate(schema, { rows: [{ "a/é": "" }] })).toEqual({ value: { rows: [{ "a/é": "" }] } });
    expect(validate(schema, { rows: [{ "a/é": "" }, { "a/é": 1 }] }).problems).toMatch(/^- rows\.1\.a\/é: [^\n]+$/);
  });

  it("names missing and forbidden fields", () => {
    const { problems } = validate(objectWith({}, { required: ["constructor"], additionalProperties: false }), { x: 1 });
    expect(problems).toMatch(/required property "constructor".*\n- x: This field is not allowed\.$/);
  });

  it("lists ten problems at most", () => {
    const lines = validate({ items: { type: "string" } }, Array(50).fill(0)).problems.split("\n");
    expect([lines.length, lines.at(-1)]).toEqual([11, "- and 40 more"]);
  });

  it.each([
    ["a pattern that is invalid under the u flag", { pattern: "^[\\w-.]+\\_$" }, "a-._", "a"],
    ["a Unicode pattern", { pattern: "^\\p{L}$" }, "é", "1"],
    ["OpenAPI's nullable", { type: "string", nullable: true }, null, 1],
    ["an unknown dialect", { $schema: "http://json-schema.org/schema#", type: "string" }, "", 1],
    ["draft 4", { $schema: "http://json-schema.org/draft-04/schema#", minimum: 1, exclusiveMinimum: true }, 2, 1],
    ["a draft 7 tuple", { $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] }, [""], [1]],
    ["undefined keywords", { type: "string", enum: undefined }, "", 1],
    [
      "fields named like keywords",
      objectWith({ pattern: { type: "string" }, type: {} }),
      { pattern: "" },
      { pattern: 1 },
    ],
  ])("enforces a schema with %s", (_, schema, good, bad) => {
    expect(validate(Object.freeze(schema), good)).toEqual({ value: good });
    expect(validate(schema, bad).problems).toMatch(/^- /);
  });

  it("throws for a schema that is broken or missing", () => {
    expect(() => validate({ $ref: "#/nowhere" }, {})).toThrow(/nowhere/);
    expect(() => validate(undefined, {})).toThrow(/schema must be an object/);
  });
});
