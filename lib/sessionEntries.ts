import type { Usage, UserMessage } from "./messages.js";
import type { ThinkingLevel } from "./model.js";
import type { SessionMessage } from "./sessionMessages.js";

/** The first record of a session, in version 3 of Pi's format. */
export interface SessionHeader {
  readonly type: "session";
  readonly version: number;
  readonly id: string;
  readonly timestamp: string;
  readonly cwd: string;
}

/** What an entry says, apart from its place in the session. */
export type SessionEntryBody =
  | { readonly type: "message"; readonly message: SessionMessage }
  | {
      readonly type: "compaction";
      readonly summary: string;
      /** The entry's own id when nothing is kept. */
      readonly firstKeptEntryId: string;
      readonly tokensBefore: number;
      readonly usage?: Usage;
    }
  | {
      /** Changes the content of an earlier message, or with `null` leaves it out. */
      readonly type: "context_edit";
      readonly targetId: string;
      readonly replacement: { readonly content: UserMessage["content"] } | null;
    }
  | { readonly type: "model_change"; readonly provider: string; readonly modelId: string }
  | { readonly type: "thinking_level_change"; readonly thinkingLevel: ThinkingLevel }
  | { readonly type: "session_info"; readonly name?: string }
  | { readonly type: "custom"; readonly customType: string; readonly data?: unknown }
  | {
      readonly type: "custom_message";
      readonly customType: string;
      readonly content: UserMessage["content"];
      readonly display: boolean;
      readonly details?: unknown;
    }
  | {
      readonly type: "branch_summary";
      readonly fromId: string | null;
      readonly summary: string;
      readonly usage?: Usage;
    }
  | {
      /** Tokens that were paid for, and belong to no other entry. */
      readonly type: "usage";
      readonly kind: string;
      readonly provider: string;
      readonly model: string;
      readonly usage: Usage;
    };

/** One record of a session. Entries form a tree. A file may hold other types as well, which are kept and skipped. */
export type SessionEntry = SessionEntryBody & {
  readonly id: string;
  readonly parentId: string | null;
  /** In ISO 8601. */
  readonly timestamp: string;
};

/** Where a session's entries are kept. */
export interface SessionStore {
  readonly header: SessionHeader;
  /** What is stored, oldest first. A session reads this once, when it is created. */
  readonly entries: readonly SessionEntry[];
  /** The file, for a store that has one. */
  readonly path?: string;
  /** Keeps an entry, or throws or rejects and keeps nothing. The run waits for a Promise, and calls never overlap. */
  append(entry: SessionEntry): void | PromiseLike<unknown>;
  /** Called once, after the last `append`. */
  close?(): void | PromiseLike<unknown>;
}
