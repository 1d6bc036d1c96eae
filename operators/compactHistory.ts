import { concat, defer, EMPTY, map, mergeMap, of, take, tap, throwIfEmpty, type Observable } from "rxjs";
import type { AgentMessage } from "../lib/agentEvents.js";
import type { RetryPolicy } from "../lib/backoff.js";
import { callProvider } from "../lib/callProvider.js";
import { getDefaultStreamFn } from "../lib/defaultStreamFn.js";
import { fromEventually, type Eventually } from "../lib/eventually.js";
import type { AssistantMessage, Usage } from "../lib/messages.js";
import type { Context } from "../lib/request.js";
import type { CompactionEvent, CompactionReason } from "../lib/sessionEvents.js";
import { sumUsage } from "../lib/sessionUsage.js";
import { shareRun } from "../lib/shareRun.js";
import type { AgentContext } from "../lib/tools.js";
import type { AgentLoopConfig } from "./agent/options.js";
import { applyCompaction } from "./compaction/applyCompaction.js";
import { estimateContextTokens, estimateTokens } from "./compaction/estimateTokens.js";
import { findCut } from "./compaction/findCut.js";
import { guardCompaction } from "./compaction/guardCompaction.js";
import { summarize, type Summary } from "./compaction/summarize.js";
import { transcriptOf } from "./compaction/summaryPrompt.js";

/** When to compact, and what to keep. */
export interface CompactionSettings {
  /** The threshold is this far below the model's `contextWindow`. By default 16,384, or a quarter of a small window. */
  readonly reserveTokens?: number;
  /** The most recent history to keep word for word. 20,000 by default, and never over a quarter of the history. */
  readonly keepRecentTokens?: number;
  /** What the summary should pay attention to. */
  readonly instructions?: string;
}

/** Options for `compactHistory`. A loop's config will do; its options for the answer itself are ignored. */
export interface CompactHistoryConfig extends CompactionSettings, AgentLoopConfig {
  /** `manual` by default. With `threshold`, nothing is emitted while the context is below it. */
  readonly reason?: CompactionReason;
  /** For the summary's requests. The defaults are those of `toSessionEvents`. */
  readonly retry?: RetryPolicy | false;
}

/**
 * Has the model summarise the older part of a history, and emits the events of that compaction.
 * It changes nothing itself: give the `result` of its `compaction_end` to `applyCompaction`.
 *
 * @example
 * compactHistory({ messages }, { model })
 *   .pipe(ofType("compaction_end"))
 *   .subscribe(({ result }) => result && save(applyCompaction(messages, result)));
 */
export function compactHistory(context: AgentContext, config: CompactHistoryConfig): Observable<CompactionEvent> {
  const { reason = "manual", signal } = config;
  const spent: Usage[] = [];
  const withLoss = (event: CompactionEvent): CompactionEvent => {
    if (event.type !== "compaction_end" || event.result) return event;
    const usage = sumUsage(spent);
    return usage.totalTokens > 0 ? { ...event, usage } : event;
  };
  const compaction$ = guardCompaction(() => compaction(context, config, reason, spent), reason, signal);
  return shareRun(() => compaction$.pipe(map(withLoss)));
}

function compaction(
  context: AgentContext,
  config: CompactHistoryConfig,
  reason: CompactionReason,
  spent: Usage[],
): Observable<CompactionEvent> {
  const { model, instructions, retry, keepRecentTokens = 20_000 } = config;
  const window = model.contextWindow || Infinity;
  const threshold = window - (config.reserveTokens ?? Math.min(16_384, window / 4));
  if (reason === "threshold" && window === Infinity) return EMPTY;
  const tokensBefore = estimateContextTokens(context);
  if (reason === "threshold" && tokensBefore <= threshold) return EMPTY;

  const messages = [...context.messages];
  const total = messages.reduce((sum, message) => sum + estimateTokens(message), 0);
  const summarizedMessages = findCut(messages, {
    keepTokens: Math.min(keepRecentTokens, total / 4),
    // After an overflow, the window or the estimate is known to be wrong.
    lastResultsTokens: reason === "overflow" ? total / 2 : threshold,
  });
  if (summarizedMessages === 0 && reason === "threshold") return EMPTY;
  if (summarizedMessages === 0) throw new Error("There is nothing to summarise before the latest message.");

  const toEnd = (summary: Summary): CompactionEvent => {
    const made = { ...summary, usage: sumUsage(spent), summarizedMessages, tokensBefore };
    const estimatedTokensAfter = estimateContextTokens({ ...context, messages: applyCompaction(messages, made) });
    const result = { ...made, estimatedTokensAfter };
    return { type: "compaction_end", reason, result, aborted: false, willRetry: reason === "overflow" };
  };
  const request = (context: Context, maxTokens: number) =>
    requestSummary(context, maxTokens, config).pipe(tap(({ usage }) => spent.push(usage)));
  return concat(
    of({ type: "compaction_start", reason } as const),
    asTheModelSees(messages.slice(0, summarizedMessages), config).pipe(
      mergeMap((older) => summarize(transcriptOf(older), { model, reason, instructions, retry, request })),
      map((value) => ("type" in value ? value : toEnd(value))),
    ),
  );
}

// What the application keeps from the model must not reach it through a summary.
function asTheModelSees(
  messages: AgentMessage[],
  { transformContext, convertToLlm, signal = new AbortController().signal }: AgentLoopConfig,
): Observable<readonly AgentMessage[]> {
  return answerOf(() => (transformContext ? transformContext(messages, signal) : messages)).pipe(
    mergeMap((seen) => answerOf(() => (convertToLlm ? convertToLlm([...seen]) : seen))),
  );
}

function requestSummary(context: Context, maxTokens: number, config: AgentLoopConfig): Observable<AssistantMessage> {
  const {
    model,
    streamFn = getDefaultStreamFn(),
    getApiKey,
    toolChoice,
    responseFormat,
    reasoning,
    signal,
    whenReady,
    ...rest
  } = config;
  const options = { ...rest, maxTokens, maxRetries: 0, cacheRetention: "none" } as const;
  return answerOf(() => getApiKey?.(model.provider)).pipe(
    mergeMap((apiKey) => {
      if (!streamFn) throw new Error("There is no provider to ask. Pass streamFn.");
      return callProvider(streamFn, model, context, { ...options, ...(apiKey && { apiKey }) }).result$;
    }),
  );
}

function answerOf<T>(hook: () => Eventually<T>): Observable<T> {
  return defer(() => fromEventually(hook())).pipe(
    take(1),
    throwIfEmpty(() => new Error("A hook ended without an answer.")),
  );
}
