import type { FailureError } from "../../lib/failure.js";

/** Whether an error was made to be shown. By name, since a program may load both of our builds. */
export function isFailureError(error: unknown): error is FailureError {
  return (error as Error | undefined)?.name === "FailureError";
}
