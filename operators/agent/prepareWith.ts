import { defaultIfEmpty, defer, map, type Observable } from "rxjs";
import { fromEventually } from "../../lib/eventually.js";
import type { AgentLoopConfig, NextRequest } from "./options.js";

/** Our `changes` to a request, on which the application's `prepareRequest`, if it has one, has the last word. */
export function prepareWith(
  hook: AgentLoopConfig["prepareRequest"],
  request: NextRequest,
  changes: Partial<NextRequest>,
  signal: AbortSignal,
): Observable<Partial<NextRequest>> {
  return defer(() => fromEventually(hook?.({ ...request, ...changes }, signal))).pipe(
    map((update) => ({
      context: update?.context ?? changes.context,
      model: update?.model ?? changes.model,
      thinkingLevel: update?.thinkingLevel ?? changes.thinkingLevel,
    })),
    defaultIfEmpty(changes),
  );
}
