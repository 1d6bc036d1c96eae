import type { Observable } from "rxjs";
import type { AgentMessage } from "../../lib/agentEvents.js";
import type { RetryPolicy } from "../../lib/backoff.js";
import { optionsFor } from "../../lib/callProvider.js";
import type { Model, ThinkingLevel } from "../../lib/model.js";
import type { AgentSessionEvent, CompactionEvent, CompactionReason } from "../../lib/sessionEvents.js";
import type { AgentContext } from "../../lib/tools.js";
import type { AgentLoopConfig } from "../agent/options.js";
import { prepareWith } from "../agent/prepareWith.js";
import { DEFAULT_MAX_TURNS } from "../agent/runAgent.js";
import { compactHistory, type CompactionSettings } from "../compactHistory.js";
import { compactingLoop } from "../compactingLoop.js";
import type { Compactor } from "../compaction/RunHistory.js";
import { supervise } from "../toSessionEvents.js";
import type { Journal } from "./Journal.js";
import type { SessionSettings } from "./Session.js";

/** What stays the same for all of a session's runs. */
export interface RunSetup {
  readonly context: Omit<AgentContext, "messages">;
  readonly config: AgentLoopConfig;
  readonly retry: RetryPolicy | undefined;
  readonly compaction: CompactionSettings | undefined;
}

/** What a session's user may change at any time. */
export interface Controls {
  model: Model;
  thinkingLevel: ThinkingLevel | undefined;
  settings: SessionSettings;
}

/** Composes the operators into the runs and compactions of one session. */
export class SessionRuns {
  constructor(
    private readonly setup: RunSetup,
    private readonly controls: Readonly<Controls>,
    private readonly journal: Journal,
  ) {}

  /** One run, to `agent_settled`. Its subscriber must record each event in the journal. */
  run(prompts: readonly AgentMessage[], signal: AbortSignal): Observable<AgentSessionEvent> {
    const { controls, journal } = this;
    const { context, config } = this.setup;
    const compact: Compactor = (messages, reason) =>
      controls.settings.autoCompaction && !journal.writer.failure ? this.compact(messages, reason, signal) : [];
    const retry = () => this.retry;
    let turns = 0;
    const loop = (prompts: readonly AgentMessage[], messages: readonly AgentMessage[]) =>
      compactingLoop(
        prompts,
        { ...context, messages },
        {
          ...config,
          ...this.hooks(),
          signal,
          compact,
          // Retries must neither multiply nor start the count of turns again.
          maxRetries: controls.settings.autoRetry ? 0 : (config.maxRetries ?? 0),
          maxTurns: (config.maxTurns ?? DEFAULT_MAX_TURNS) - turns,
          shouldStopAfterTurn: (turn) => {
            turns++;
            return config.shouldStopAfterTurn?.(turn) ?? false;
          },
        },
      );

    const messages = journal.history();
    return supervise(loop(prompts, messages), {
      messages,
      signal,
      resume: (messages) => {
        journal.retractResponse();
        return loop([], messages);
      },
      get retry() {
        return retry();
      },
      get compact() {
        return controls.settings.autoCompaction ? compact : undefined;
      },
    });
  }

  compact(
    messages: readonly AgentMessage[],
    reason: CompactionReason,
    signal: AbortSignal,
    instructions: string | undefined = this.setup.compaction?.instructions,
  ): Observable<CompactionEvent> {
    const { context, config, compaction } = this.setup;
    const { model } = this.controls;
    const options = { ...optionsFor(model, config.model, config), ...compaction };
    return compactHistory(
      { ...context, messages },
      { ...options, model, reason, signal, instructions, retry: this.retry },
    );
  }

  private get retry(): RetryPolicy | false | undefined {
    return this.controls.settings.autoRetry && this.setup.retry;
  }

  // Nothing is paid for or run while the store lacks what led to it.
  private hooks(): Pick<AgentLoopConfig, "prepareRequest" | "beforeToolCall"> {
    const { prepareRequest, beforeToolCall } = this.setup.config;
    const { writer } = this.journal;
    let applied: Pick<Controls, "model" | "thinkingLevel"> | undefined;
    return {
      prepareRequest: (request, signal) => {
        if (writer.failure) throw writer.failure.error;
        const { model, thinkingLevel } = this.controls;
        // Only a change is applied, so that a choice made by the application's own hooks lasts.
        const isNew = model !== applied?.model || thinkingLevel !== applied.thinkingLevel;
        applied = { model, thinkingLevel };
        return prepareWith(prepareRequest, request, isNew ? applied : {}, signal);
      },
      beforeToolCall: (call, signal) =>
        writer.failure
          ? { block: true, reason: "The tool was not run, because the conversation could not be saved." }
          : beforeToolCall?.(call, signal),
    };
  }
}
