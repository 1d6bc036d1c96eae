import { Validator, type OutputUnit } from "@cfworker/json-schema";
import { isJsonObject, type JsonObject } from "./json.js";

/** One thing that is wrong with a value, and where in it. */
export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

/** Keywords whose errors only say that a deeper error follows. */
const SIGNPOSTS =
  /^(\$ref|allOf|if|(pattern|additional|unevaluated)?[pP]roperties|(prefix|additional|unevaluated)?[iI]tems)$/;

const validators = new WeakMap<object, Validator>();

/** Checks JSON data against a JSON Schema. Throws if the schema itself is broken. */
export function jsonSchemaProblems(schema: object, value: unknown): Problem[] {
  let validator = validators.get(schema);
  if (!validator) validators.set(schema, (validator = compile(schema)));
  const { errors } = validator.validate(value);
  const causes = errors.filter(({ keyword }) => !SIGNPOSTS.test(keyword));
  return (causes.length > 0 ? causes : errors).map(toProblem);
}

// Schemas made by other languages' tools bend the standard in ways that providers accept and the validator does not.
function compile(schema: object): Validator {
  const formats: Record<string, (text: string) => boolean> = {};
  const adapt = (_key: string, node: unknown): unknown => {
    if (!isJsonObject(node)) return node;
    const adapted = { ...node };
    if (typeof node.$schema === "string") delete adapted.$schema;
    if (node.nullable === true && node.type) adapted.type = [node.type, "null"].flat();
    if (typeof node.pattern === "string" && !isUnicodePattern(node.pattern)) {
      const { pattern } = node;
      formats[`/${pattern}/`] = (text) => new RegExp(pattern).test(text);
      adapted.allOf = [node.allOf ?? [], { format: `/${pattern}/` }].flat();
      delete adapted.pattern;
    }
    return adapted;
  };
  const adapted = JSON.parse(JSON.stringify(schema, adapt)) as JsonObject;
  const defaultDraft = String((schema as JsonObject).$schema).includes("draft-04") ? "4" : "2020-12";
  return new Validator(adapted, { defaultDraft, formats, shortCircuit: false });
}

function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

function toProblem({ keyword, instanceLocation, error }: OutputUnit): Problem {
  const path = instanceLocation.split("/").slice(1).map(decodeStep);
  return { path, message: keyword === "false" ? "This field is not allowed." : error };
}

function decodeStep(step: string): string {
  try {
    return decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~");
  } catch {
    // The name holds a lone surrogate.
    return step;
  }
}
