import { isJsonObject, type JsonObject } from "../../lib/json.js";

// https://platform.openai.com/docs/guides/structured-outputs#supported-schemas
// What is not listed counts as refused: needless leniency costs little, and a wrong `strict` costs the request.
const KEYWORDS = new Set(
  `type title description enum const anyOf $ref $defs definitions $schema properties required additionalProperties items
  minItems maxItems pattern format minLength maxLength multipleOf minimum maximum exclusiveMinimum exclusiveMaximum`.split(
    /\s+/,
  ),
);
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
const LOOKAROUND = /\(\?<?[=!]/;
const MAX_DEPTH = 10;
const MAX_PROPERTIES = 5000;
const MAX_ENUM_VALUES = 1000;

/** Whether OpenAI's strict mode takes a schema as it is. */
export function meetsStrictRules(root: JsonObject): boolean {
  let properties = 0;
  let enumValues = 0;

  function isStrict(schema: unknown, depth: number): boolean {
    if (!isJsonObject(schema) || depth > MAX_DEPTH || !hasStrictKeywords(schema)) return false;
    const types = [schema.type].flat();
    if (types.includes("object") && !isClosed(schema)) return false;
    properties += valuesOf(schema.properties).length;
    enumValues += valuesOf(schema.enum).length;
    const children = [schema.properties, schema.anyOf, schema.$defs, schema.definitions].flatMap(valuesOf);
    if (types.includes("array")) children.push(schema.items);
    return children.every((child) => isStrict(child, depth + 1));
  }

  const isPlainObject = root.type === "object" && !root.anyOf;
  return isPlainObject && isStrict(root, 0) && properties <= MAX_PROPERTIES && enumValues <= MAX_ENUM_VALUES;
}

function hasStrictKeywords(schema: JsonObject): boolean {
  const keywords = Object.keys(schema);
  if (typeof schema.$ref === "string") return keywords.length === 1 && schema.$ref.startsWith("#");
  return (
    Boolean(schema.type ?? schema.anyOf) &&
    keywords.every((keyword) => KEYWORDS.has(keyword)) &&
    (schema.format === undefined || FORMATS.test(`${schema.format}`)) &&
    !LOOKAROUND.test(`${schema.pattern}`)
  );
}

/** Whether an object has exactly the properties that it lists. */
function isClosed({ properties, required, additionalProperties }: JsonObject): boolean {
  if (additionalProperties !== false || !isJsonObject(properties)) return false;
  const names = Object.keys(properties);
  const requiredNames = new Set(valuesOf(required));
  return names.length === requiredNames.size && names.every((name) => requiredNames.has(name));
}

function valuesOf(container: unknown): unknown[] {
  return typeof container === "object" && container !== null ? Object.values(container) : [];
}
