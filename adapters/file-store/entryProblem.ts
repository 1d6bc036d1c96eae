import { isJsonObject, type JsonObject } from "../../lib/json.js";
import { isContent, isMessage } from "../../lib/sessionShapes.js";

const CONVERSATION_WORDS = ["message", "compaction", "user", "assistant", "toolResult"];

/** What is wrong with an entry, given the ids before it. Only the fields that a session reads are checked. */
export function entryProblem(entry: JsonObject, earlierIds: ReadonlySet<unknown>, lastId: unknown): string | undefined {
  const { type, id, parentId } = entry;
  if (typeof id !== "string") return "has no id";
  if (earlierIds.has(id)) return `repeats the id "${id}"`;
  if (parentId !== (lastId ?? null) && parentId !== null && !earlierIds.has(parentId)) {
    return `follows the entry ${JSON.stringify(parentId)}, which is not on an earlier line`;
  }
  const misspelt = [type, (entry.message as JsonObject | undefined)?.role].find(isMisspelt);
  if (misspelt) return `has the misspelt type or role ${JSON.stringify(misspelt)}`;
  return hasItsFields(entry, earlierIds) ? undefined : `is not a valid "${type}" entry`;
}

// Unknown types and roles are skipped, so a slip in a known one would drop part of the conversation in silence.
function isMisspelt(word: unknown): boolean {
  if (typeof word !== "string" || CONVERSATION_WORDS.includes(word)) return false;
  const letters = word.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  return CONVERSATION_WORDS.some((known) => known.toLowerCase() === letters);
}

function hasItsFields(entry: JsonObject, earlierIds: ReadonlySet<unknown>): boolean {
  switch (entry.type) {
    case "message":
      return isMessage(entry.message);
    case "compaction":
      return (
        typeof entry.summary === "string" &&
        (entry.firstKeptEntryId === entry.id || earlierIds.has(entry.firstKeptEntryId))
      );
    case "branch_summary":
      return typeof entry.summary === "string";
    case "custom_message":
      return isContent(entry.content);
    case "context_edit":
      return entry.replacement === null || (isJsonObject(entry.replacement) && isContent(entry.replacement.content));
    default:
      return true;
  }
}
