import type { AgentEvent } from "./agentEvents.js";
import { hasFailed } from "./messages.js";
import type { SessionEntry } from "./sessionEntries.js";
import type { AgentSessionEvent, CompactionEndEvent } from "./sessionEvents.js";
import type { SessionMessage } from "./sessionMessages.js";
import type { RunningTool, SessionState } from "./sessionState.js";
import { addUsage, usageOf } from "./sessionUsage.js";

/**
 * The state after an event, or the same object if the event changes nothing. It is pure, so a store such as NgRx can
 * use it. A delta costs the same whatever the length of the history.
 */
export function reduceState(state: SessionState, event: AgentEvent | AgentSessionEvent): SessionState {
  if (event.type === "message_update") {
    return event.message === state.streamingMessage ? state : { ...state, streamingMessage: event.message };
  }
  const changes = changesOf(state, event);
  for (const key of Object.keys(changes) as (keyof SessionState)[]) {
    if (changes[key] !== state[key]) return { ...state, ...changes };
  }
  return state;
}

type Changes = Partial<SessionState>;

function changesOf(state: SessionState, event: AgentEvent | AgentSessionEvent): Changes {
  switch (event.type) {
    case "agent_start":
      return runStarted(state);
    case "message_start":
      return event.message.role === "assistant" ? { streamingMessage: event.message } : {};
    case "message_end":
      return messageEnded(state, event.message);
    case "tool_execution_start":
    case "tool_execution_update":
    case "tool_execution_end":
      return toolChanged(state, event);
    case "agent_end":
      // Layer 2 has no `willRetry`, and no `agent_settled` to wait for.
      return "willRetry" in event ? { willRetry: event.willRetry } : settled(state);
    case "agent_settled":
      return { ...settled(state), errorMessage: event.errorMessage ?? state.errorMessage };
    case "auto_retry_start":
    case "summarization_retry_scheduled": {
      const { type, ...retry } = event;
      return { retry, status: type === "auto_retry_start" ? "retrying" : state.status };
    }
    case "auto_retry_end":
    case "summarization_retry_attempt_start":
    case "summarization_retry_finished":
      return { retry: undefined };
    case "compaction_start":
      return { status: "compacting" };
    case "compaction_end":
      return compactionEnded(state, event);
    case "queue_update":
      return { queue: { steering: event.steering, followUp: event.followUp } };
    case "entry_appended":
      return entryAppended(state, event.entry);
    case "session_info_changed":
      return { name: event.name };
    case "thinking_level_changed":
      return { thinkingLevel: event.level };
    default:
      return {};
  }
}

function runStarted({ messages, willRetry }: SessionState): Changes {
  const failed = willRetry ? messages.findLast((message) => message.role === "assistant") : undefined;
  return {
    status: "running",
    messages: failed && hasFailed(failed) ? messages.filter((message) => message !== failed) : messages,
    willRetry: false,
    retry: undefined,
    errorMessage: undefined,
  };
}

function settled({ runningTools, pendingApprovals }: SessionState): Changes {
  return {
    status: "idle",
    streamingMessage: undefined,
    runningTools: runningTools.length > 0 ? [] : runningTools,
    pendingApprovals: pendingApprovals.length > 0 ? [] : pendingApprovals,
    willRetry: false,
    retry: undefined,
  };
}

function messageEnded(state: SessionState, message: SessionMessage): Changes {
  const messages = state.messages.concat([message]);
  const usage = addUsage(state.usage, usageOf(message));
  if (message.role !== "assistant") return { messages, usage };
  return {
    messages,
    streamingMessage: undefined,
    usage,
    contextTokens: (!hasFailed(message) && message.usage?.totalTokens) || state.contextTokens,
    errorMessage: message.stopReason === "error" ? message.errorMessage : state.errorMessage,
  };
}

function toolChanged(state: SessionState, event: Extract<AgentEvent, { toolCallId: string }>): Changes {
  const { toolCallId, toolName } = event;
  const replace = (tools: readonly RunningTool[], ...replacement: RunningTool[]): readonly RunningTool[] => {
    const index = tools.findIndex((tool) => tool.toolCallId === toolCallId);
    if (index >= 0) return tools.toSpliced(index, 1, ...replacement);
    return replacement.length > 0 ? tools.concat(replacement) : tools;
  };
  const { runningTools, pendingApprovals } = state;
  if (event.type === "tool_execution_end") {
    return { runningTools: replace(runningTools), pendingApprovals: replace(pendingApprovals) };
  }
  const tool: RunningTool = { toolCallId, toolName, args: event.args };
  if (event.type === "tool_execution_start") return { runningTools: runningTools.concat([tool]) };
  if (event.approval === "pending") return { pendingApprovals: pendingApprovals.concat([tool]) };
  if (event.approval === "approved") return { pendingApprovals: replace(pendingApprovals) };
  return { runningTools: replace(runningTools, { ...tool, partialResult: event.partialResult }) };
}

function compactionEnded(state: SessionState, { reason, result, errorMessage, usage }: CompactionEndEvent): Changes {
  const status = reason === "manual" ? "idle" : "running";
  if (!result) {
    // The overflow is what the user must hear of first.
    const errors = [reason === "overflow" || !errorMessage ? state.errorMessage : undefined, errorMessage];
    return {
      status,
      usage: addUsage(state.usage, usage),
      errorMessage: errors.filter(Boolean).join("\n") || undefined,
    };
  }
  const { summary, tokensBefore } = result;
  return {
    status,
    messages: [...state.messages, { role: "compactionSummary", summary, tokensBefore }],
    usage: addUsage(state.usage, result.usage),
    contextTokens: result.estimatedTokensAfter ?? 0,
  };
}

function entryAppended(state: SessionState, entry: SessionEntry): Changes {
  if (entry.type === "message") return messageEnded(state, entry.message);
  return entry.type === "model_change" ? { model: { provider: entry.provider, id: entry.modelId } } : {};
}
