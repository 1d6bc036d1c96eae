import { now } from "../../lib/now.js";
import type { SessionState } from "../../lib/sessionState.js";
import { blockAt, blockCount } from "../../lib/snapshots.js";
import { formatCount, formatUsage, joinParts } from "./format.js";
import type { Paint } from "./style.js";
import { clip } from "./wrap.js";

/** How often the spinner turns. */
export const SPINNER_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** The row that says what is going on, and what it has cost. */
export function statusRow(state: SessionState, columns: number, paint: Paint): string {
  const activity = activityOf(state);
  const context = state.contextTokens > 0 && `${formatCount(state.contextTokens)} in context`;
  const text = joinParts(activity, state.model?.id ?? state.streamingMessage?.model, formatUsage(state), context);
  const spinner = activity ? SPINNER[Math.floor(now() / SPINNER_MS) % SPINNER.length]! : " ";
  return `${paint("cyan", spinner)} ${paint("dim", clip(text, columns - 2))}`;
}

function activityOf({ status, retry, pendingApprovals, runningTools, streamingMessage }: SessionState): string {
  if (retry) {
    const seconds = Math.ceil((retry.retryAt === undefined ? retry.delayMs : retry.retryAt - now()) / 1000);
    return `Retry ${retry.attempt} of ${retry.maxAttempts} in ${Math.max(0, seconds)} s`;
  }
  if (status === "idle") return "";
  if (status === "compacting") return "Compacting";
  if (pendingApprovals.length > 0) return "Waiting for approval";
  if (runningTools.length > 0) return "Running";
  const block = streamingMessage && blockAt(streamingMessage, blockCount(streamingMessage) - 1);
  return !block ? "Waiting" : block.type === "thinking" ? "Thinking" : "Writing";
}
