/** The tool call ids that an API takes. */
export interface CallIdRule {
  /** Matches a whole id that may be sent as it is. */
  readonly pattern: RegExp;
  /** Any other id is replaced by this many letters and digits. */
  readonly length: number;
}

/** The id rule of Anthropic, Bedrock and the Responses API. */
export const PLAIN_CALL_IDS: CallIdRule = { pattern: /^[\w-]{1,64}$/, length: 24 };

/** The id rule of Mistral's models. */
export const MISTRAL_CALL_IDS: CallIdRule = { pattern: /^[A-Za-z0-9]{9}$/, length: 9 };

/** How one API's demands on a history differ from the others'. */
export interface HistoryRules {
  readonly callIds: CallIdRule;
  /** The model's own `call|item` ids keep their second part. Otherwise only the first is sent. */
  readonly keepsItemIds?: boolean;
  /** Names in tool calls are limited to this many of `[A-Za-z0-9_-]`. Models do invent other names. */
  readonly toolNameLength?: number;
  /** Thinking without a signature is refused. */
  readonly thinkingNeedsSignature?: boolean;
  /** Thinking at the end of a message is refused. */
  readonly thinkingNeedsSequel?: boolean;
  /** Blank text is sent for the sake of its signature. */
  readonly keepsSignedBlankText?: boolean;
  /** A history that opens with the model's turn is refused. */
  readonly startsWithUser?: boolean;
}
