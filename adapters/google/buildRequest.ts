import { isJsonObject } from "../../lib/json.js";
import type { ToolChoice } from "../../lib/request.js";
import { isBlank } from "../history/repairContent.js";
import type { ProviderCall, ProviderRequest } from "../provider/ProviderAdapter.js";
import { thinkingConfig } from "./thinkingConfig.js";
import { toContents } from "./toContents.js";

const MODES = { auto: "AUTO", none: "NONE", required: "ANY" };
/** Keywords whose values are data, and those whose keys are names: neither is a schema. */
const DATA_KEYWORDS = new Set(["const", "enum", "default", "examples"]);
const NAME_MAPS = new Set(["properties", "patternProperties", "$defs", "definitions"]);

/** The request for https://ai.google.dev/api/generate-content#method:-models.streamgeneratecontent */
export function buildRequest(call: ProviderCall): ProviderRequest {
  const { model, systemPrompt, messages, tools, responseFormat, options } = call;
  const functionDeclarations = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters,
  }));
  const hasTools = tools.length > 0;
  return {
    path: `/${resourceName(model.id)}:streamGenerateContent?alt=sse`,
    body: {
      contents: toContents(messages, model),
      systemInstruction: isBlank(systemPrompt) ? undefined : { parts: [{ text: systemPrompt }] },
      tools: hasTools ? [{ functionDeclarations }] : undefined,
      toolConfig:
        hasTools && options.toolChoice ? { functionCallingConfig: callingConfig(options.toolChoice) } : undefined,
      generationConfig: {
        maxOutputTokens: options.maxTokens,
        temperature: options.temperature,
        thinkingConfig: thinkingConfig(model, options.reasoning),
        responseMimeType: responseFormat && "application/json",
        responseJsonSchema: responseFormat && withEnums(responseFormat.schema),
      },
    },
  };
}

/** Google's own listings give ids with their collection, as in `models/gemini-2.5-pro`. */
function resourceName(id: string): string {
  const [, collection = "models", name] = /^(?:(models|tunedModels|endpoints)\/)?(.*)$/s.exec(id)!;
  return `${collection}/${encodeURIComponent(name!).replace(/%2F|%40/g, decodeURIComponent)}`;
}

function callingConfig(choice: ToolChoice): object {
  return typeof choice === "string" ? { mode: MODES[choice] } : { mode: "ANY", allowedFunctionNames: [choice.name] };
}

/** Structured output ignores `const`, which tags every discriminated union, so each gets an `enum` that says the same. */
function withEnums(schema: unknown, isNameMap = false): unknown {
  if (Array.isArray(schema)) return schema.map((member) => withEnums(member));
  if (!isJsonObject(schema)) return schema;
  const copy = { ...schema };
  for (const key in copy) {
    if (isNameMap || !DATA_KEYWORDS.has(key)) copy[key] = withEnums(copy[key], !isNameMap && NAME_MAPS.has(key));
  }
  if (typeof copy.const === "string" || typeof copy.const === "number") copy.enum ??= [copy.const];
  return copy;
}
