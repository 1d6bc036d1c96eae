import { Observable, type OperatorFunction } from "rxjs";
import type { AgentEvent } from "../../lib/agentEvents.js";
import { abortedError, describeError, failureOf } from "../../lib/failure.js";
import type { AgentSessionEvent, CompactionReason, ScheduledRetry } from "../../lib/sessionEvents.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";
import { RunProgress } from "../../operators/session/RunProgress.js";

/**
 * Makes agent or session events a whole session run, however their source ends. An error becomes a failed message that
 * keeps the content so far, then the closing events and `agent_settled`.
 */
export function settleRun(): OperatorFunction<AgentEvent | AgentSessionEvent, AgentSessionEvent> {
  return (source) =>
    new Observable<AgentSessionEvent>((subscriber) => {
      const progress = new RunProgress();
      let stage: "new" | "running" | "ended" | "settled" = "new";
      let wasAborted = false;
      let retry: ScheduledRetry | undefined;
      let compaction: CompactionReason | undefined;

      const next = (event: AgentEvent | AgentSessionEvent): void => {
        if (event.type === "message_update") {
          progress.streaming = event.message;
          return subscriber.next(event);
        }
        progress.observe(event as AgentEvent);
        if (event.type === "agent_end") {
          const ended = { willRetry: false, ...event };
          stage = ended.willRetry ? "running" : "ended";
          wasAborted = event.reason === "aborted" || progress.response?.stopReason === "aborted";
          return subscriber.next(ended);
        }
        if (event.type === "auto_retry_start") retry = event;
        else if (event.type === "auto_retry_end") retry = undefined;
        else if (event.type === "compaction_start") compaction = event.reason;
        else if (event.type === "compaction_end") compaction = undefined;
        if (event.type === "agent_settled") stage = "settled";
        else if (event.type === "agent_start" || stage === "new") stage = "running";
        subscriber.next(event);
      };

      const settle = (error: unknown): void => {
        const aborted = error === undefined ? wasAborted : failureOf(error).kind === "aborted";
        const failure = aborted || error === undefined ? undefined : { errorMessage: describeError(error) };
        if (compaction) next({ type: "compaction_end", reason: compaction, aborted, willRetry: false, ...failure });
        if (stage === "new") for (const type of ["agent_start", "turn_start"] as const) next({ type });
        if (stage === "running") for (let event; (event = progress.nextClosingEvent(error));) next(event);
        if (retry)
          next({ type: "auto_retry_end", success: false, attempt: retry.attempt, finalError: retry.errorMessage });
        if (stage !== "settled") next({ type: "agent_settled", ...(aborted && { aborted }), ...failure });
        subscriber.complete();
      };

      subscribeWithin(subscriber, source, {
        next,
        error: settle,
        complete: () => settle(stage === "ended" ? undefined : abortedError()),
      });
    });
}
