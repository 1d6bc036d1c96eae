import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { toJsonSchema } from "../../lib/schema.js";
import { defineTool } from "../../operators/defineTool.js";
import { callOnce, resultsOf, tool } from "../support/agent.js";

const greeter = (parameters) => defineTool(tool("greet", (_id, { name }) => `Hi ${name}`, { parameters }));

describe("defineTool", () => {
  it.each([
    ["zod", z.object({ name: z.string().trim() })],
    ["zod/mini, converted", mini.toJSONSchema(mini.object({ name: mini.string().check(mini.trim()) }))],
    [
      "valibot",
      v.object({
        name: v.pipe(
          v.string(),
          v.check(Boolean),
          v.transform((name) => name.trim()),
        ),
      }),
    ],
  ])("describes, validates and transforms with %s", (_, parameters) => {
    const greet = greeter(parameters);
    const json = toJsonSchema(greet.parameters);
    expect(json).toMatchObject({ type: "object", properties: { name: { type: "string" } }, required: ["name"] });
    expect(json).not.toHaveProperty("$schema");
    expect(resultsOf(callOnce(greet, { name: " Ada " }))).toEqual(["Hi Ada"]);
    expect(resultsOf(callOnce(greet, { name: 1 }))[0]).toMatch(/^!Invalid arguments.*\n- name: /);
  });

  it("leaves JSON Schema as it is", () => {
    const parameters = { type: "object" };
    expect(toJsonSchema(greeter(parameters).parameters)).toBe(parameters);
  });

  it("names the fix for a schema that cannot describe itself", () => {
    expect(() => toJsonSchema(v.object({}))).toThrow(/defineTool.*toStandardJsonSchema/);
    expect(() => toJsonSchema(greeter(mini.object({})).parameters)).toThrow(/z\.toJSONSchema\(schema\)/);
  });
});
