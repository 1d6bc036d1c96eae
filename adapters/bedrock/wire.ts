// The parts of https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ConverseStream.html that we read or write.

/** A call. With `type: "server_tool_use"`, Bedrock runs it itself. */
export interface ToolUse {
  readonly toolUseId?: string;
  readonly name?: string;
  readonly type?: string;
  readonly input?: unknown;
}

/** A source for a text block. */
export interface WireCitation {
  readonly title?: string;
  readonly source?: string;
  readonly sourceContent?: readonly { readonly text?: string }[];
  readonly location?: { readonly web?: { readonly url?: string; readonly domain?: string } };
}

/** A whole block of a message. It has exactly one field. */
export interface ContentBlock {
  readonly text?: string;
  readonly toolUse?: ToolUse;
  readonly toolResult?: { readonly toolUseId?: string };
  readonly image?: object;
  readonly cachePoint?: object;
  readonly reasoningContent?: {
    readonly reasoningText?: { readonly text?: string; readonly signature?: string };
    readonly redactedContent?: string;
  };
  readonly citationsContent?: {
    readonly content?: readonly { readonly text?: string }[];
    readonly citations?: readonly WireCitation[];
  };
}

/** One turn. */
export interface Turn {
  readonly role: "user" | "assistant";
  readonly content: ContentBlock[];
}

/** The next piece of a reasoning block. */
export interface ReasoningDelta {
  readonly text?: string;
  readonly signature?: string;
  readonly redactedContent?: string;
}

/** The next piece of a block. */
export interface BlockDelta {
  readonly text?: string;
  readonly toolUse?: { readonly input?: unknown };
  readonly reasoningContent?: ReasoningDelta;
  readonly citation?: WireCitation;
  readonly toolResult?: readonly object[];
  readonly image?: { readonly source?: { readonly bytes?: string } };
}

/** `inputTokens` leaves out both cache counts. */
interface TokenUsage {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly cacheReadInputTokens?: number;
  readonly cacheWriteInputTokens?: number;
  readonly cacheDetails?: readonly { readonly ttl?: string; readonly inputTokens?: number }[];
}

/** The fields of every kind of event, and of the non-streaming response. */
export interface ConverseEvent {
  readonly contentBlockIndex?: number;
  readonly start?: Pick<ContentBlock, "toolUse" | "toolResult" | "image">;
  readonly delta?: BlockDelta;
  readonly stopReason?: string;
  readonly usage?: TokenUsage;
  readonly trace?: { readonly promptRouter?: { readonly invokedModelId?: string } };
  readonly output?: { readonly message?: Partial<Turn> };
}
