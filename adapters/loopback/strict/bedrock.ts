import { isJsonObject, type JsonObject } from "../../../lib/json.js";
import { CallLedger, demand, fieldsOf, hasText, matches, objectsIn } from "./rules.js";

const NAME = /^[\w-]{1,64}$/;

/** @see https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ConverseStream.html */
export function checkBedrock(body: JsonObject): void {
  const messages = objectsIn(body.messages, "messages");
  demand(messages[0]?.role === "user", "a conversation must start with a user message");
  objectsIn(body.system, "system").forEach(checkBlock);
  if (body.toolConfig) checkTools(objectsIn(fieldsOf(body.toolConfig).tools, "toolConfig.tools"));
  const ledger = new CallLedger(/^[\w.:-]{1,64}$/);
  messages.forEach(({ role, content }, index) => {
    const blocks = objectsIn(content, "content");
    demand(role === (index % 2 ? "assistant" : "user"), "roles must alternate between user and assistant");
    demand(blocks.length > 0, "the content of a message is empty");
    for (const block of blocks) {
      checkBlock(block);
      const { toolUseId, type } = fieldsOf(block.toolUse ?? block.toolResult);
      // Bedrock's own tools are called and answered within the assistant's message.
      const isBuiltIn = type === "server_tool_use" || (role === "assistant" && block.toolResult);
      if (isBuiltIn || !(block.toolUse ?? block.toolResult)) continue;
      demand(body.toolConfig, "toolConfig must be defined when using toolUse and toolResult blocks");
      if (block.toolUse) ledger.call(toolUseId);
      else ledger.answer(toolUseId);
    }
    if (role === "user") ledger.settle();
  });
  ledger.settle();
}

function checkTools(tools: readonly JsonObject[]): void {
  demand(tools.length > 0, "toolConfig.tools cannot be empty");
  for (const { toolSpec } of tools) {
    if (!toolSpec) continue;
    const { name, description, inputSchema } = fieldsOf(toolSpec);
    demand(matches(name, NAME), `the tool name ${name} does not match ${NAME}`);
    demand(description !== "", "a tool's description cannot be empty");
    demand(fieldsOf(fieldsOf(inputSchema).json).type === "object", "inputSchema.json.type must be object");
  }
}

function checkBlock(block: JsonObject): void {
  demand(Object.keys(block).length === 1, "a content block must have exactly one member");
  demand(!("text" in block) || hasText(block.text), "the text of a content block is blank");
  demand(!block.image || matches(fieldsOf(block.image).format, /^(png|jpeg|gif|webp)$/), "unsupported image format");
  if (block.toolUse) {
    const { name, input } = fieldsOf(block.toolUse);
    demand(matches(name, NAME), `toolUse.name ${JSON.stringify(name)} does not match ${NAME}`);
    demand(isJsonObject(input), "toolUse.input must be an object");
  }
  if (block.toolResult) {
    const { status, content } = fieldsOf(block.toolResult);
    const blocks = objectsIn(content, "toolResult.content");
    demand(blocks.length > 0 || status !== "error", "the content of a toolResult cannot be empty when it is an error");
    blocks.forEach(checkBlock);
  }
}
