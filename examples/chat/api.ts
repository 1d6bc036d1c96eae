import type { SessionMessage } from "rx-assistant";

/** The answer to `GET /api/conversation`. */
export interface ConversationView {
  readonly model: string;
  /** Without those of a run in progress, which the page gets by attaching to it. */
  readonly messages: readonly SessionMessage[];
  readonly runId?: string;
}
