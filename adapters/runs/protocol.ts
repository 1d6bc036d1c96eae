import type { Failure } from "../../lib/failure.js";

/** What a client may ask of a run that is going on. Nothing else crosses HTTP in that direction. */
export type RunCommand =
  | { readonly type: "stop" }
  | { readonly type: "approve"; readonly toolCallId: string; readonly approved: boolean; readonly reason?: string };

/** The data of the `end` event, which is the last of every reply. It is empty when all went well. */
export interface RunEnd {
  readonly errorMessage?: string;
  readonly failure?: Failure;
}

/** The id of the `end` event. A request that gives it as `Last-Event-ID` has seen everything. */
export const END_ID = "end";

/** 128 random bits, in hex. */
export function newRunId(): string {
  // Unlike `randomUUID`, this also exists on pages that are not served over HTTPS.
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}

/** Whether an id has the form of `newRunId` or `crypto.randomUUID`. Short ones could be guessed. */
export function isRunId(id: string): boolean {
  return /^[\da-f-]{32,36}$/i.test(id);
}

/** The query that gives a run a command. */
export function queryOfCommand(runId: string, command: RunCommand): Record<string, string> {
  if (command.type === "stop") return { run: runId, stop: "" };
  const { toolCallId, approved, reason } = command;
  return { run: runId, [approved ? "approve" : "deny"]: toolCallId, ...(reason && { reason }) };
}

/** The command in a query, if it has one. */
export function commandOfQuery(query: URLSearchParams): RunCommand | undefined {
  if (query.has("stop")) return { type: "stop" };
  const toolCallId = query.get("deny") ?? query.get("approve");
  if (toolCallId === null) return undefined;
  return { type: "approve", toolCallId, approved: !query.has("deny"), reason: query.get("reason") ?? undefined };
}
