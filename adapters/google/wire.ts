// The parts of https://ai.google.dev/api/generate-content that we read or write.

/** One value of a call's arguments, or one piece of a string value. */
export interface PartialArg {
  readonly jsonPath?: string;
  readonly stringValue?: string;
  readonly numberValue?: number;
  readonly boolValue?: boolean;
  readonly nullValue?: unknown;
  readonly willContinue?: boolean;
}

/** A whole call or, on Vertex, a fragment of one. */
export interface FunctionCall {
  readonly id?: string;
  readonly name?: string;
  readonly args?: unknown;
  readonly partialArgs?: readonly PartialArg[];
  readonly willContinue?: boolean;
}

/** One piece of a turn. */
export interface Part {
  readonly text?: string;
  readonly thought?: boolean;
  readonly thoughtSignature?: string;
  readonly functionCall?: FunctionCall;
  readonly [field: string]: unknown;
}

/** One turn. */
export interface Content {
  readonly role: "user" | "model";
  readonly parts: Part[];
}

/** A page, place or document that the model drew on. */
export interface Source {
  readonly uri?: string;
  readonly sourceUri?: string;
  readonly title?: string;
  readonly text?: string;
}

/** What a search found, and which claims rest on it. A chunk has one field, named for its kind of source. */
export interface GroundingMetadata {
  readonly groundingChunks?: readonly Readonly<Record<string, Source>>[];
  readonly groundingSupports?: readonly {
    readonly segment?: { readonly text?: string };
    readonly groundingChunkIndices?: readonly number[];
  }[];
}

/** One answer, or the next piece of it. */
export interface Candidate {
  readonly index?: number;
  readonly content?: Partial<Content>;
  readonly finishReason?: string;
  readonly finishMessage?: string;
  readonly groundingMetadata?: GroundingMetadata;
  /** Gemini says `citationSources`, and Vertex `citations`. */
  readonly citationMetadata?: { readonly citationSources?: readonly Source[]; readonly citations?: readonly Source[] };
}

/** Running totals. */
export interface UsageMetadata {
  readonly promptTokenCount?: number;
  readonly toolUsePromptTokenCount?: number;
  readonly cachedContentTokenCount?: number;
  readonly candidatesTokenCount?: number;
  readonly thoughtsTokenCount?: number;
}

/** Why a prompt never reached the model. */
export interface PromptFeedback {
  readonly blockReason?: string;
  readonly blockReasonMessage?: string;
}

/** A streamed event, or a whole response. */
export interface GenerateContentResponse {
  readonly candidates?: readonly Candidate[];
  readonly usageMetadata?: UsageMetadata;
  readonly promptFeedback?: PromptFeedback;
  readonly responseId?: string;
  readonly modelVersion?: string;
  readonly error?: unknown;
}
