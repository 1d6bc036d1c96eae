/** The wire protocols that `stream` speaks. */
export type KnownApi =
  "anthropic-messages" | "openai-responses" | "openai-completions" | "google-generative-ai" | "bedrock-converse-stream";

/** The levels of thinking, from least to most. */
export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** How hard a model should think. */
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

/** Prices in US dollars per million tokens. */
export interface TokenPrices {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

/** A model's prices. A tier prices the whole of a request whose input, cached or not, is above its threshold. */
export interface ModelCost extends TokenPrices {
  readonly tiers?: readonly (TokenPrices & { readonly inputTokensAbove: number })[];
}

/** Where a model is and what it can do. Plain data: write one yourself, or use `getModel`. */
export interface Model {
  readonly id: string;
  readonly api: KnownApi | (string & {});
  /** Chooses the dialect, and the environment variable that the key comes from. */
  readonly provider: string;
  readonly baseUrl: string;
  readonly name?: string;
  /** `false` keeps reasoning settings out of requests. */
  readonly reasoning?: boolean;
  /** The provider's word for a level, or `null` for a level that the model lacks. */
  readonly thinkingLevelMap?: Readonly<Partial<Record<ThinkingLevel, string | null>>>;
  /** Images are replaced by a note when this is given and lacks `image`. */
  readonly input?: readonly ("text" | "image")[];
  readonly cost?: ModelCost;
  readonly contextWindow?: number;
  /** The most tokens that the model can write in one response. */
  readonly maxTokens?: number;
  readonly headers?: Readonly<Record<string, string>>;
  /** How this server differs from others of its API. */
  readonly compat?: object;
}

/** What a message records of the model that wrote it, and what it needs to price itself. */
export type ModelIdentity = Pick<Model, "id" | "api" | "provider" | "cost">;
