import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/sdk/types.js";
import { defineTool, type AgentTool, type ImageContent, type JsonObject, type TextContent } from "rx-assistant";

/** The tools of a connected MCP client, for `agentLoop` or `createSession`. */
export async function mcpTools(client: Client): Promise<AgentTool[]> {
  const tools: AgentTool[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.listTools({ cursor });
    tools.push(...page.tools.map((tool) => toAgentTool(client, tool)));
    cursor = page.nextCursor;
  } while (cursor);
  return tools;
}

function toAgentTool(client: Client, { name, description = "", inputSchema, annotations }: Tool): AgentTool {
  return defineTool({
    // MCP allows names that providers refuse, such as `notes.read`.
    name: name.replace(/[^\w-]/g, "_").slice(0, 64),
    description,
    parameters: inputSchema,
    // The hint is the server's own word. For a server that you do not trust, always ask.
    needsApproval: !annotations?.readOnlyHint,
    async execute(_id, args: JsonObject, signal) {
      const result = (await client.callTool({ name, arguments: args }, undefined, { signal })) as CallToolResult;
      return { content: result.content.map(toContent), details: result.structuredContent, isError: result.isError };
    },
  });
}

function toContent(block: ContentBlock): TextContent | ImageContent {
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "image") return { type: "image", data: block.data, mimeType: block.mimeType };
  if (block.type === "resource_link") return { type: "text", text: block.uri };
  if (block.type === "resource" && "text" in block.resource) return { type: "text", text: block.resource.text };
  return { type: "text", text: `[binary ${block.type} left out]` };
}
