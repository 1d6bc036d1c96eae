import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isJsonObject } from "../../lib/json.js";
import type { AgentTool } from "../../lib/tools.js";

/** The tools of some modules: each export, default or named, that is a tool or a list of tools. */
export async function loadTools(paths: readonly string[]): Promise<AgentTool[]> {
  const tools = new Map<string, AgentTool>();
  for (const path of paths) {
    try {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error("There is no such file.");
      for (const tool of toolsOf(await import(pathToFileURL(path).href))) {
        if ((tools.get(tool.name) ?? tool) !== tool) throw new Error(`Two tools are named "${tool.name}".`);
        tools.set(tool.name, tool);
      }
    } catch (cause) {
      throw new Error(`Cannot load tools from ${path}`, { cause });
    }
  }
  return [...tools.values()];
}

function toolsOf(exports: Record<string, unknown>): AgentTool[] {
  // The default export of a CommonJS module holds all the others.
  const inner = isJsonObject(exports.default) && !isToolLike(exports.default) ? Object.values(exports.default) : [];
  const tools = [...Object.values(exports), ...inner].flat().filter(isToolLike) as AgentTool[];
  if (tools.length === 0) throw new Error("It exports no tool, nor a list of tools.");
  for (const { name, parameters, execute } of tools) {
    if (typeof name !== "string" || !name) throw new Error("A tool has no name.");
    if (!parameters) throw new Error(`The tool "${name}" has no parameters schema.`);
    if (typeof execute !== "function") throw new Error(`The tool "${name}" has no execute function.`);
  }
  return tools;
}

/** One field may be missing, which is then reported. An export with fewer, such as a database client, is not meant. */
function isToolLike(value: unknown): boolean {
  return isJsonObject(value) && ["name", "parameters", "execute"].filter((field) => field in value).length >= 2;
}
