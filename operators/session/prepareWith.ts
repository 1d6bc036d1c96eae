import { defaultIfEmpty, defer, map, type Observable } from "rxjs";
import { fromEventually } from "../../lib/eventually.js";
import type { AgentLoopConfig, NextRequest } from "../agent/options.js";

/** Gives the application's `prepareRequest`, if it has one, the last word on a request that we have prepared. */
export function prepareWith(
  hook: AgentLoopConfig["prepareRequest"],
  request: NextRequest,
  signal: AbortSignal,
): Observable<NextRequest> {
  return defer(() => fromEventually(hook?.(request, signal))).pipe(
    map((update) => ({
      context: update?.context ?? request.context,
      model: update?.model ?? request.model,
      thinkingLevel: update?.thinkingLevel ?? request.thinkingLevel,
    })),
    defaultIfEmpty(request),
  );
}
