import { describeError, FailureError } from "../../lib/failure.js";
import { textOf, type Message } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import type { Context, ResponseFormat, StreamOptions } from "../../lib/request.js";
import { isStandardSchema, toJsonSchema, type Schema } from "../../lib/schema.js";
import { checkMessage } from "./checkMessage.js";
import type { ProviderCall } from "./ProviderAdapter.js";

/** Checks what the caller gave, and puts it in the one form that adapters read. */
export function toProviderCall(model: Model, context: Context, options: StreamOptions): ProviderCall {
  if (typeof model?.id !== "string" || !model.id) throw mistake("The model has no id.");
  if (!Array.isArray(context?.messages)) throw mistake("context.messages must be an array.");
  if (context.tools && !(Array.isArray(context.tools) && context.tools.every((tool) => tool?.name))) {
    throw mistake("context.tools must be an array of tools, each with a name.");
  }
  if (Symbol.iterator in Object(options.headers)) throw mistake("headers must be a plain object of names and values.");

  const prompts = [context.systemPrompt];
  const sections = new Map<string, string | null>();
  const tools = new Map(context.tools?.map((tool) => [tool.name, tool]));
  const messages: Message[] = [];
  (context.messages as Context["messages"]).forEach((given, index) => {
    // In Pi's transcripts, a tool that returned nothing leaves a result without content.
    const message = given?.role === "toolResult" && !given.content ? { ...given, content: [] } : given;
    checkMessage(message, index);
    if (message.role !== "system") return void messages.push(message);
    prompts.push(textOf(message));
    for (const [name, text] of Object.entries(message.sections ?? {})) sections.set(name, text);
    for (const { name } of message.toolsRemoved ?? []) tools.delete(name);
    for (const tool of message.toolsAdded ?? []) tools.set(tool.name, tool);
  });

  return {
    model,
    systemPrompt: [...prompts, ...sections.values()].filter(Boolean).join("\n\n"),
    messages,
    tools: Array.from(tools.values(), ({ name, description, parameters }) => ({
      name,
      description,
      parameters: schemaOf(`The tool "${name}"`, parameters ?? { type: "object", properties: {} }),
    })),
    responseFormat: options.responseFormat && responseFormatOf(options.responseFormat),
    options,
  };
}

function responseFormatOf(given: ResponseFormat | Schema): ProviderCall["responseFormat"] {
  const isWrapped: boolean = !isStandardSchema(given) && "schema" in given;
  const format = isWrapped ? (given as ResponseFormat) : { schema: given };
  return { ...format, schema: schemaOf("responseFormat", format.schema) };
}

function schemaOf(owner: string, schema: Schema): ProviderCall["tools"][number]["parameters"] {
  try {
    return toJsonSchema(schema);
  } catch (error) {
    throw mistake(`${owner} has a schema that cannot be sent. ${describeError(error)}`);
  }
}

function mistake(message: string): FailureError {
  return new FailureError("invalid_request", message);
}
