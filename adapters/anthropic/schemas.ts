import { isJsonObject, type JsonObject } from "../../lib/json.js";

const KEPT = new Set(["type", "title", "description", "required", "enum", "const", "default", "$ref"]);
const DROPPED = new Set(["$schema", "$id", "additionalProperties", "propertyNames"]);
const SCHEMA_MAPS = new Set(["properties", "$defs", "definitions"]);
const SCHEMA_LISTS = new Set(["anyOf", "oneOf", "allOf"]);
const FORMATS = new Set<unknown>("date-time time date duration email hostname uri ipv4 ipv6 uuid".split(" "));

/**
 * A schema in the subset that structured output takes: objects are closed, and the constraints that it cannot enforce
 * move into the description, where the model still reads them.
 *
 * @see https://platform.claude.com/docs/en/build-with-claude/structured-outputs
 */
export function toOutputSchema(schema: JsonObject): JsonObject {
  const kept: Record<string, unknown> = {};
  const described: [string, unknown][] = [];
  for (const [key, value] of Object.entries(schema)) {
    if (SCHEMA_MAPS.has(key) && isJsonObject(value)) {
      kept[key] = Object.fromEntries(Object.entries(value).map(([name, member]) => [name, convertMember(member)]));
    } else if (SCHEMA_LISTS.has(key) && Array.isArray(value)) {
      kept[key === "oneOf" ? "anyOf" : key] = value.map(convertMember);
    } else if (key === "items" && isJsonObject(value)) kept.items = toOutputSchema(value);
    else if (isEnforced(key, value)) kept[key] = value;
    else if (!DROPPED.has(key)) described.push([key, value]);
  }
  if (schema.properties || [schema.type].flat().includes("object")) {
    // Closing a map would allow only `{}`. Left open, it gets the API's refusal, which says why.
    kept.additionalProperties = (!schema.properties && schema.additionalProperties) || false;
  }
  if (described.length > 0) kept.description = withNote(schema.description, Object.fromEntries(described));
  return kept;
}

function convertMember(member: unknown): unknown {
  return isJsonObject(member) ? toOutputSchema(member) : member;
}

function isEnforced(key: string, value: unknown): boolean {
  return KEPT.has(key) || (key === "format" && FORMATS.has(value)) || (key === "minItems" && Number(value) <= 1);
}

/**
 * A tool's parameters as `input_schema`, which must be an object with no `anyOf`, `oneOf` or `allOf` at its top.
 * The variants' fields are offered together, and arguments are still validated against the original.
 */
export function toInputSchema(schema: JsonObject): JsonObject {
  if (!schema.anyOf && !schema.oneOf && !schema.allOf) return schema.type ? schema : { ...schema, type: "object" };
  const { anyOf, oneOf, allOf, ...rest } = schema;
  const fields = new Map<string, unknown[]>();
  for (const variant of [rest, anyOf, oneOf, allOf].flat()) {
    if (!isJsonObject(variant) || !isJsonObject(variant.properties)) continue;
    for (const [name, field] of Object.entries(variant.properties)) {
      if (!fields.get(name)?.push(field)) fields.set(name, [field]);
    }
  }
  return {
    ...rest,
    type: "object",
    description: withNote(rest.description, { anyOf, oneOf, allOf }),
    properties: Object.fromEntries(
      Array.from(fields, ([name, forms]) => [name, forms.length > 1 ? { anyOf: forms } : forms[0]]),
    ),
  };
}

function withNote(description: unknown, constraints: JsonObject): string {
  return `${description ? `${description}\n\n` : ""}Must also satisfy: ${JSON.stringify(constraints)}`;
}
