import type { RetryPolicy } from "../../lib/backoff.js";
import type { ThinkingLevel } from "../../lib/model.js";
import type { SessionStore } from "../../lib/sessionEntries.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import type { AgentContext } from "../../lib/tools.js";
import type { AgentLoopConfig } from "../agent/options.js";
import type { CompactionSettings } from "../compactHistory.js";
import type { ShellExecutor } from "./runShell.js";
import type { Session, SessionSettings } from "./Session.js";

/** Sees each event after the state has, and before any subscriber or listener. Listeners and the run wait for its Promise. */
export type Extension = (event: AgentSessionEvent, session: Session) => unknown;

/** Options for `createSession`: its own, and those of `agentLoop`. */
export interface SessionOptions
  extends
    Omit<AgentLoopConfig, "getSteeringMessages" | "getFollowUpMessages" | "signal">,
    Omit<AgentContext, "messages">,
    Partial<Pick<SessionSettings, "steeringMode" | "followUpMode">> {
  /** In memory by default. The session closes it. */
  readonly store?: SessionStore;
  readonly extensions?: readonly Extension[];
  /** By default 3 retries, from 2 s apart, waiting up to 5 minutes. `false` starts with `autoRetry` off. */
  readonly retry?: RetryPolicy | false;
  /** `false` starts with `autoCompaction` off. */
  readonly compaction?: CompactionSettings | false;
  /** The first value of `reasoning`. By default, the level that the store has. */
  readonly thinkingLevel?: ThinkingLevel;
  /** Runs the commands of `bash`. The model cannot use it. */
  readonly shell?: ShellExecutor;
  /** Told of a listener or extension that throws, and of a store that fails. `console.error` by default. */
  readonly onError?: (error: unknown) => void;
  /** Aborting closes the session. */
  readonly signal?: AbortSignal;
}
