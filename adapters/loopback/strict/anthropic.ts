import { isJsonObject, type JsonObject } from "../../../lib/json.js";
import { CallLedger, demand, demandKnownFields, fieldsOf, hasText, matches, objectsIn } from "./rules.js";

const FIELDS = `model max_tokens messages stream system tools tool_choice temperature top_p top_k thinking output_config
  stop_sequences metadata container cache_control service_tier inference_geo speed context_management mcp_servers`;
const TOOL_NAME = /^[\w-]{1,128}$/;

/** @see https://platform.claude.com/docs/en/api/messages */
export function checkAnthropic(body: JsonObject): void {
  demandKnownFields(body, FIELDS, "the request");
  demand(hasText(body.model), "model is required");
  demand(Number.isInteger(body.max_tokens) && Number(body.max_tokens) > 0, "max_tokens must be a positive integer");
  const turns = objectsIn(body.messages, "messages").map(({ role, content }) => ({ role, blocks: blocksIn(content) }));
  demand(turns.length > 0, "at least one message is required");
  const system = body.system ? blocksIn(body.system) : [];
  const tools = objectsIn(body.tools, "tools");
  system.forEach(checkBlock);
  tools.forEach(checkTool);
  demand(!body.tool_choice || tools.length > 0, "tool_choice may only be given with tools");
  const marks = [...system, ...tools, ...turns.flatMap(({ blocks }) => blocks)].filter((block) => block.cache_control);
  demand(marks.length <= 4, "at most 4 blocks may have cache_control");
  checkTurns(turns);
  checkThinking(body, turns);
}

interface Turn {
  readonly role: unknown;
  readonly blocks: JsonObject[];
}

function blocksIn(content: unknown): JsonObject[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : objectsIn(content, "content");
}

function checkTool({ name, type = "custom", input_schema }: JsonObject): void {
  if (type !== "custom") return;
  const schema = fieldsOf(input_schema);
  demand(matches(name, TOOL_NAME), `the tool name ${name} does not match ${TOOL_NAME}`);
  demand(schema.type === "object", "input_schema.type must be object");
  demand(!(schema.anyOf ?? schema.oneOf ?? schema.allOf), "input_schema cannot have anyOf, oneOf or allOf at its top");
}

function checkTurns(turns: readonly Turn[]): void {
  const ledger = new CallLedger(/^[\w-]{1,64}$/);
  for (const { role, blocks } of turns) {
    demand(role === "user" || role === "assistant", `unexpected role: ${role}`);
    demand(blocks.length > 0, "messages must have non-empty content");
    if (role === "assistant") ledger.settle();
    for (const block of blocks) {
      checkBlock(block);
      if (block.type === "tool_use") ledger.call(block.id);
      else if (block.type === "tool_result") ledger.answer(block.tool_use_id);
      else if (role === "user") ledger.settle();
    }
    if (role === "user") ledger.settle();
    demand(!isThinking(blocks.at(-1)), "the final block of a message cannot be thinking");
  }
  ledger.settle();
  const last = turns.at(-1)!;
  const endsInSpace = last.role === "assistant" && matches(last.blocks.at(-1)!.text, /\s$/);
  demand(!endsInSpace, "final assistant content cannot end with white space");
}

function checkBlock(block: JsonObject): void {
  switch (block.type) {
    case "text":
      return demand(hasText(block.text), "text blocks must contain non-whitespace text");
    case "image": {
      const { type, media_type } = fieldsOf(block.source);
      return demand(type !== "base64" || matches(media_type, /^image\/(jpeg|png|gif|webp)$/), "unsupported media_type");
    }
    case "thinking":
      return demand(hasText(block.signature), "a thinking block needs its signature");
    case "redacted_thinking":
      return demand(hasText(block.data), "a redacted_thinking block needs its data");
    case "tool_use":
      return demand(hasText(block.name) && isJsonObject(block.input), "tool_use needs a name and an object as input");
    case "tool_result": {
      const content = block.content ? blocksIn(block.content) : [];
      demand(content.length > 0 || !block.is_error, "tool_result content cannot be empty if is_error is true");
      demand(
        !block.is_error || content.every(({ type }) => type === "text"),
        "content must be text if is_error is true",
      );
      return content.forEach(checkBlock);
    }
    default:
      demand(hasText(block.type), "a content block needs a type");
  }
}

function checkThinking(body: JsonObject, turns: readonly Turn[]): void {
  const { type = "disabled", budget_tokens } = fieldsOf(body.thinking);
  demand(type === "disabled" || (body.temperature ?? 1) === 1, "temperature may only be 1 when thinking is on");
  if (type !== "enabled") return;
  demand(Number(budget_tokens) >= 1024, "thinking.budget_tokens must be at least 1024");
  demand(Number(body.max_tokens) > Number(budget_tokens), "max_tokens must be greater than thinking.budget_tokens");
  demand(!matches(fieldsOf(body.tool_choice).type, /any|tool/), "thinking cannot be on when tool_choice forces a tool");
  const question = turns.findLastIndex(({ role, blocks }) => role === "user" && blocks[0]!.type !== "tool_result");
  const opening = turns[question + 1];
  demand(!opening || isThinking(opening.blocks[0]), "with thinking on, the current turn must start with thinking");
}

function isThinking(block: JsonObject | undefined): boolean {
  return block?.type === "thinking" || block?.type === "redacted_thinking";
}
