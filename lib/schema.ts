import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { FailureError } from "./failure.js";
import type { JsonObject } from "./json.js";

/** A JSON Schema object, or a Standard Schema such as zod's or valibot's. */
export type Schema = StandardSchemaV1 | object;

/** The type of a value that has passed a Standard Schema, or `TOtherwise` for JSON Schema. */
export type SchemaOutput<TSchema, TOtherwise> = TSchema extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<TSchema>
  : TOtherwise;

/** Whether a schema validates values itself, as opposed to being plain JSON Schema. */
export function isStandardSchema(schema: Schema): schema is StandardSchemaV1 {
  return "~standard" in Object(schema);
}

const CONVERSION_ADVICE: Readonly<Record<string, string>> = {
  valibot: "Make the tool with defineTool, or wrap the schema in toStandardJsonSchema from @valibot/to-json-schema.",
  zod: 'Import z from "zod" 4.2 or later; with "zod/mini", pass z.toJSONSchema(schema).',
};

const converted = new WeakMap<Schema, JsonObject>();

/** The JSON Schema that a provider is shown. Throws if a Standard Schema cannot describe itself. */
export function toJsonSchema(schema: Schema): JsonObject {
  if (!isStandardSchema(schema)) return schema as JsonObject;
  let json = converted.get(schema);
  if (!json) {
    const { jsonSchema, vendor } = schema["~standard"] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
    if (!jsonSchema) {
      const advice = CONVERSION_ADVICE[vendor] ?? "Convert it with its own library, and pass the result.";
      throw new FailureError("invalid_request", `This ${vendor} schema cannot give its JSON Schema. ${advice}`);
    }
    const { $schema, ...rest } = jsonSchema.input({ target: "draft-2020-12" });
    converted.set(schema, (json = rest));
  }
  return json;
}
