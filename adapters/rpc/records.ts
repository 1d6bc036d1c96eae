import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import type { WireRecord } from "../wire/records.js";

/** The answer to one command. `command` is `parse` for input that was not a command at all. */
export type RpcResponse = { readonly id?: string | number; readonly type: "response"; readonly command: string } & (
  { readonly success: true; readonly data?: unknown } | { readonly success: false; readonly error: string }
);

/** Asks the client whether a tool call may run, in the form of Pi's `confirm` dialog. */
export interface ApprovalRecord {
  readonly type: "extension_ui_request";
  /** To be repeated in the `extension_ui_response`. */
  readonly id: string;
  readonly method: "confirm";
  readonly title: string;
  /** The arguments, as JSON. */
  readonly message: string;
  readonly toolCallId: string;
}

/** What an RPC client is told without asking. An event is whole only with the `snapshots` option. */
export type RpcRecord = WireRecord<AgentSessionEvent> | AgentSessionEvent | ApprovalRecord;
