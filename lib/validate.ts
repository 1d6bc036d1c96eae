import type { StandardSchemaV1 } from "@standard-schema/spec";
import { jsonSchemaProblems, type Problem } from "./jsonSchemaProblems.js";
import { isStandardSchema, type Schema } from "./schema.js";
import { isPromiseLike } from "./whenReady.js";

/** The value as its schema outputs it, or what is wrong with it: one line for each field. */
export type Verdict = { readonly value: unknown; readonly problems?: undefined } | { readonly problems: string };

// A model needs a few examples of its mistake, not one for each of a thousand items.
const MAX_PROBLEMS = 10;
const MAX_PROBLEM_LENGTH = 500;

/** Checks JSON data. It gives a Promise only for an asynchronous schema, and throws only for a broken one. */
export function validate(schema: Schema, value: unknown): Verdict | PromiseLike<Verdict> {
  if (Object(schema) !== schema) throw new TypeError(`A schema must be an object, but this one is ${schema}.`);
  if (isStandardSchema(schema)) {
    const result = schema["~standard"].validate(value);
    return isPromiseLike(result) ? result.then(standardVerdict) : standardVerdict(result);
  }
  const problems = jsonSchemaProblems(schema, value);
  return problems.length === 0 ? { value } : refusal(problems);
}

function standardVerdict(result: StandardSchemaV1.Result<unknown>): Verdict {
  if (!result.issues) return { value: result.value };
  return refusal(
    result.issues.map(({ path = [], message }) => ({
      path: Array.from(path, (step) => (typeof step === "object" ? step.key : step)),
      message,
    })),
  );
}

function refusal(problems: readonly Problem[]): Verdict {
  const lines = problems
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `- ${path.map(String).join(".") || "(root)"}: ${message}`.slice(0, MAX_PROBLEM_LENGTH));
  if (problems.length > MAX_PROBLEMS) lines.push(`- and ${problems.length - MAX_PROBLEMS} more`);
  return { problems: lines.join("\n") };
}
