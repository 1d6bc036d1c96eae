import { toJsonSchema as valibotToJsonSchema } from "@valibot/to-json-schema";
import type { JsonObject } from "../lib/json.js";
import { isStandardSchema, type Schema, type SchemaOutput } from "../lib/schema.js";
import type { AgentTool } from "../lib/tools.js";

/**
 * Makes a tool whose `args` are typed by its zod, valibot or other Standard Schema.
 * With JSON Schema they are a `JsonObject`, or the type that you give them in `execute`.
 *
 * @example
 * const weather = defineTool({
 *   name: "weather",
 *   description: "The weather in a city now.",
 *   parameters: z.object({ city: z.string() }),
 *   execute: async (_id, { city }, signal) => ({ content: [{ type: "text", text: await forecast(city, signal) }] }),
 * });
 */
export function defineTool<TParameters extends Schema, TDetails = unknown, TArgs = JsonObject>(
  tool: AgentTool<SchemaOutput<TParameters, TArgs>, TDetails, TParameters>,
): AgentTool<SchemaOutput<TParameters, TArgs>, TDetails, TParameters> {
  const { parameters } = tool;
  if (!isStandardSchema(parameters)) return tool;
  const standard = parameters["~standard"];
  if (standard.vendor !== "valibot" || "jsonSchema" in standard) return tool;
  // Valibot keeps its converter in a package of its own. Checks that JSON Schema cannot express still run on each call.
  const input = () =>
    valibotToJsonSchema(parameters as never, { target: "draft-2020-12", typeMode: "input", errorMode: "ignore" });
  return { ...tool, parameters: { ...parameters, "~standard": { ...standard, jsonSchema: { input } } } };
}
