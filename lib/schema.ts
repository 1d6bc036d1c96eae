import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonObject } from "./json.js";

/** A JSON Schema object, or a Standard Schema such as zod's or valibot's. */
export type Schema = StandardSchemaV1 | object;

/** Whether a schema validates values itself, as opposed to being plain JSON Schema. */
export function isStandardSchema(schema: Schema): schema is StandardSchemaV1 {
  return "~standard" in schema;
}

const converted = new WeakMap<Schema, JsonObject>();

/** The JSON Schema that a provider is shown. Throws if a Standard Schema cannot describe itself. */
export function toJsonSchema(schema: Schema): JsonObject {
  if (!isStandardSchema(schema)) return schema as JsonObject;
  let json = converted.get(schema);
  if (!json) {
    const { jsonSchema, vendor } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>;
    if (!jsonSchema) throw new Error(`This ${vendor} schema cannot be converted to JSON Schema.`);
    const { $schema, ...rest } = jsonSchema.input({ target: "draft-2020-12" });
    converted.set(schema, (json = rest));
  }
  return json;
}
