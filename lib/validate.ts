import { Validator, type OutputUnit } from "@cfworker/json-schema";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isStandardSchema, type Schema } from "./schema.js";
import { isPromiseLike } from "./whenReady.js";

/** The value as its schema outputs it, or what is wrong with it: one line for each field. */
export type Verdict = { readonly value: unknown; readonly problems?: undefined } | { readonly problems: string };

interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

// A model needs a few examples of its mistake, not one for each of a thousand items.
const MAX_PROBLEMS = 10;
const MAX_PROBLEM_LENGTH = 500;

const validators = new WeakMap<Schema, Validator>();

/** Checks JSON data. It gives a Promise only for an asynchronous schema, and throws only for a broken one. */
export function validate(schema: Schema, value: unknown): Verdict | PromiseLike<Verdict> {
  if (isStandardSchema(schema)) {
    const result = schema["~standard"].validate(value);
    return isPromiseLike(result) ? result.then(standardVerdict) : standardVerdict(result);
  }
  let validator = validators.get(schema);
  if (!validator) validators.set(schema, (validator = new Validator(schema, { shortCircuit: false })));
  const { valid, errors } = validator.validate(value);
  return valid ? { value } : refusal(jsonSchemaProblems(errors));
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

function jsonSchemaProblems(errors: readonly OutputUnit[]): Problem[] {
  return errors.map(({ instanceLocation, error }) => ({ path: instanceLocation.split("/").slice(1), message: error }));
}

function refusal(problems: readonly Problem[]): Verdict {
  const lines = problems
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `- ${path.map(String).join(".") || "(root)"}: ${message}`.slice(0, MAX_PROBLEM_LENGTH));
  if (problems.length > MAX_PROBLEMS) lines.push(`- and ${problems.length - MAX_PROBLEMS} more`);
  return { problems: lines.join("\n") };
}
