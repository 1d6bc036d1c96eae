import type { AgentEvent } from "../../../lib/agentEvents.js";
import type { AgentSessionEvent } from "../../../lib/sessionEvents.js";
import { layerOf } from "../layers.js";
import { AgentChecker } from "./AgentChecker.js";
import { ensure } from "./ProtocolViolation.js";

/** Checks layer 3: any number of runs, and what a session does between them. */
export class SessionChecker {
  private run: AgentChecker | undefined;
  private state: "new" | "unsettled" | "settled" = "new";
  /** The last `agent_end` said `willRetry`, and nothing has come of it yet. */
  private owesRetry = false;
  private attempt = 0;
  private isCompacting = false;

  next(event: AgentSessionEvent): void {
    if (layerOf(event) === "agent") return this.nextOfRun(event as AgentEvent);
    switch (event.type) {
      case "auto_retry_start":
        ensure(this.owesRetry, "retry", "no agent_end with willRetry came before it");
        ensure(event.attempt === ++this.attempt, "retry", `it should be attempt ${this.attempt}`);
        return void (this.owesRetry = false);
      case "auto_retry_end":
        ensure(this.attempt > 0, "retry", "no retry has started");
        return void (this.attempt = 0);
      case "compaction_start":
        ensure(!this.isCompacting, "compaction", "the compaction before it has not ended");
        this.owesRetry = false;
        return void (this.isCompacting = true);
      case "compaction_end":
      case "summarization_retry_scheduled":
      case "summarization_retry_attempt_start":
      case "summarization_retry_finished":
        ensure(this.isCompacting, "compaction", "no compaction has started");
        return void (this.isCompacting = event.type !== "compaction_end");
      case "agent_settled":
        return this.settle(Boolean(event.aborted || event.errorMessage));
    }
  }

  complete(): void {
    ensure(this.state !== "unsettled", "settled", "there was no agent_settled after the last run");
    ensure(!this.isCompacting, "compaction", "a compaction has not ended");
  }

  private nextOfRun(event: AgentEvent): void {
    // A session may be given a message while it is idle.
    const isMessage = event.type === "message_start" || event.type === "message_end";
    if (!this.run && isMessage && event.message.role !== "assistant") return;
    this.state = "unsettled";
    this.owesRetry = false;
    (this.run ??= new AgentChecker()).next(event);
    if (!this.run.ended) return;
    const { willRetry } = event as { willRetry?: unknown };
    ensure(typeof willRetry === "boolean", "retry", "it does not say willRetry");
    this.owesRetry = willRetry;
    this.run = undefined;
  }

  private settle(wasStopped: boolean): void {
    ensure(!this.run, "settled", "the run has not ended");
    ensure(this.state !== "settled" || wasStopped, "settled", "the run has already settled");
    ensure(!this.owesRetry || wasStopped, "retry", "agent_end said willRetry, and no retry came");
    ensure(this.attempt === 0, "retry", "there was no auto_retry_end");
    ensure(!this.isCompacting, "compaction", "a compaction has not ended");
    this.state = "settled";
    this.owesRetry = false;
  }
}
