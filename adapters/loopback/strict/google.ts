import { isJsonObject, type JsonObject } from "../../../lib/json.js";
import { demand, demandKnownFields, fieldsOf, matches, objectsIn } from "./rules.js";

const FIELDS = "contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent labels model";
const PART_DATA = `text inlineData fileData functionCall functionResponse executableCode codeExecutionResult toolCall
  toolResponse`.split(/\s+/);
/** All that `parameters` and `responseSchema` take. The fields that end in `JsonSchema` take any keyword. */
const SCHEMA_FIELDS = `type format title description nullable enum items minItems maxItems properties required anyOf
  minProperties maxProperties minLength maxLength pattern minimum maximum example default propertyOrdering`;
const FUNCTION_NAME = /^[A-Za-z_][\w.:-]{0,127}$/;

/** @see https://ai.google.dev/api/generate-content */
export function checkGoogle(body: JsonObject): void {
  demandKnownFields(body, FIELDS, "the request");
  for (const tool of objectsIn(body.tools, "tools")) {
    for (const { name, parameters } of objectsIn(tool.functionDeclarations, "functionDeclarations")) {
      demand(matches(name, FUNCTION_NAME), `the function name ${name} does not match ${FUNCTION_NAME}`);
      checkSchema(parameters);
    }
  }
  const { responseSchema, thinkingConfig } = fieldsOf(body.generationConfig);
  const { thinkingBudget, thinkingLevel } = fieldsOf(thinkingConfig);
  checkSchema(responseSchema);
  demand(thinkingBudget === undefined || !thinkingLevel, "only one of thinkingBudget and thinkingLevel may be set");
  checkContents(objectsIn(body.contents, "contents"));
}

function checkContents(contents: readonly JsonObject[]): void {
  demand(contents.length > 0, "contents is not specified");
  let awaited = "[]";
  contents.forEach(({ role = "user", parts: given }, index) => {
    const parts = objectsIn(given, "parts");
    demand(role === "user" || role === "model", `unexpected role: ${role}`);
    demand(parts.length > 0, "parts must not be empty");
    parts.forEach(checkPart);
    demand(
      namesOf(parts, "functionResponse") === awaited,
      `this turn needs one function response for each of ${awaited}`,
    );
    awaited = namesOf(parts, "functionCall");
    const followsUser = index > 0 && contents[index - 1]!.role !== "model";
    demand(awaited === "[]" || followsUser, "a function call turn must come directly after a user turn");
  });
  demand(awaited === "[]", `function calls have no response: ${awaited}`);
}

function namesOf(parts: readonly JsonObject[], field: string): string {
  return JSON.stringify(parts.filter((part) => part[field]).map((part) => fieldsOf(part[field]).name));
}

function checkPart(part: JsonObject): void {
  const { text, thoughtSignature, functionCall, functionResponse } = part;
  demand(PART_DATA.filter((field) => field in part).length === 1, "a part must have exactly one kind of data");
  demand(text !== "" || thoughtSignature, "a text part must not be empty");
  demand(!thoughtSignature || matches(thoughtSignature, /^[\w+/-]+={0,2}$/), "thoughtSignature must be base64");
  const { name, args = {} } = fieldsOf(functionCall);
  demand(!functionCall || (name && isJsonObject(args)), "functionCall needs a name and an object as args");
  demand(!functionResponse || isJsonObject(fieldsOf(functionResponse).response), "a response must be an object");
}

function checkSchema(schema: unknown): void {
  if (!isJsonObject(schema)) return;
  demandKnownFields(schema, SCHEMA_FIELDS, "a schema");
  [schema.items, ...Object.values(fieldsOf(schema.properties)), ...objectsIn(schema.anyOf, "anyOf")].forEach(
    checkSchema,
  );
}
