import { THINKING_LEVELS } from "../../lib/model.js";
import type { Session } from "../../operators/session/Session.js";
import type { RpcCommand } from "./RpcCommand.js";

/** Carries out a command, and gives the `data` of its response. To fail, it throws. */
type CommandRunner = (session: Session, command: RpcCommand) => unknown;

const QUEUE_MODES = ["all", "one-at-a-time"] as const;

/** The commands that need only the session, and are answered when they are done. */
export const SESSION_COMMANDS: Readonly<Record<string, CommandRunner>> = {
  abort: (session) => session.abort(),
  abort_retry: (session) => session.abortRetry(),
  abort_bash: (session) => session.abortBash(),
  clear_queue: (session) => session.clearQueue(),
  approve: (session, command) => wasWaiting(session.approve(command.text("toolCallId"))),
  deny: (session, command) => wasWaiting(session.deny(command.text("toolCallId"), command.optionalText("reason"))),
  bash,
  compact,

  get_state: stateOf,
  get_session_stats: statsOf,
  get_messages: (session) => ({ messages: [...session.messages] }),
  get_last_assistant_text: (session) => ({ text: session.lastAssistantText() ?? null }),
  get_commands: () => ({ commands: [] }),

  set_session_name: (session, command) => session.setName(command.text("name")),
  set_thinking_level: (session, command) => session.setThinkingLevel(command.oneOf("level", THINKING_LEVELS)),
  set_steering_mode: (session, command) => session.configure({ steeringMode: command.oneOf("mode", QUEUE_MODES) }),
  set_follow_up_mode: (session, command) => session.configure({ followUpMode: command.oneOf("mode", QUEUE_MODES) }),
  set_auto_compaction: (session, command) => session.configure({ autoCompaction: command.flag("enabled") }),
  set_auto_retry: (session, command) => session.configure({ autoRetry: command.flag("enabled") }),
};

/** A model as a client may see it: its headers may hold keys. */
export function publicModel({ model }: Session): object {
  const { headers, ...rest } = model;
  return rest;
}

function wasWaiting(answered: boolean): void {
  if (!answered) throw new Error("No call with this id is waiting for approval.");
}

async function bash(session: Session, command: RpcCommand): Promise<object> {
  const excludeFromContext = command.has("excludeFromContext") && command.flag("excludeFromContext");
  const result = await session.bash(command.text("command"), { id: command.id?.toString(), excludeFromContext });
  if (result.errorMessage) throw new Error(result.errorMessage);
  return result;
}

async function compact(session: Session, command: RpcCommand): Promise<object> {
  const { result, errorMessage } = await session.compact(command.optionalText("customInstructions"));
  if (!result) throw new Error(errorMessage ?? "The compaction was aborted.");
  return result;
}

function stateOf(session: Session): object {
  const { state, settings } = session;
  return {
    model: publicModel(session),
    thinkingLevel: state.thinkingLevel ?? "off",
    isStreaming: state.status === "running" || state.status === "retrying",
    isCompacting: state.status === "compacting",
    steeringMode: settings.steeringMode,
    followUpMode: settings.followUpMode,
    sessionFile: session.path,
    sessionId: session.header.id,
    sessionName: state.name,
    autoCompactionEnabled: settings.autoCompaction,
    autoRetryEnabled: settings.autoRetry,
    messageCount: session.messages.length,
    pendingMessageCount: state.queue.steering.length + state.queue.followUp.length,
    pendingApprovals: state.pendingApprovals.map(({ toolCallId, toolName, args }) => ({ toolCallId, toolName, args })),
  };
}

function statsOf(session: Session): object {
  const { usage, ...counts } = session.stats();
  const { input, output, cacheRead, cacheWrite, totalTokens: total } = usage;
  const { contextWindow } = session.model;
  const tokens = session.state.contextTokens;
  return {
    sessionFile: session.path,
    sessionId: session.header.id,
    ...counts,
    tokens: { input, output, cacheRead, cacheWrite, total },
    cost: usage.cost.total,
    contextUsage: contextWindow ? { tokens, contextWindow, percent: (100 * tokens) / contextWindow } : undefined,
  };
}
