const RETRYABLE = {
  rate_limit: true,
  overloaded: true,
  server: true,
  network: true,
  timeout: true,
  auth: false,
  quota: false,
  context_overflow: false,
  invalid_request: false,
  content_filter: false,
  protocol: false,
  aborted: false,
  unknown: false,
} as const;

/** What went wrong, in terms that a program can act on. */
export type FailureKind = keyof typeof RETRYABLE;

/** The machine-readable side of `errorMessage`. Retry and compaction read this, never the text. */
export interface Failure {
  readonly kind: FailureKind;
  /** Whether the same request might succeed later. */
  readonly retryable: boolean;
  readonly status?: number;
  /** How long the provider asked us to wait. */
  readonly retryAfterMs?: number;
}

/** Thrown inside a source or an adapter, it becomes an `error` event with this `failure`. */
export class FailureError extends Error {
  override readonly name = "FailureError";
  readonly failure: Failure;

  /** `retryable` follows from `kind` unless `details` says otherwise. */
  constructor(kind: FailureKind, message: string, details: Partial<Omit<Failure, "kind">> = {}) {
    super(message);
    const { retryable = RETRYABLE[kind], status, retryAfterMs } = details;
    this.failure = {
      kind,
      retryable,
      ...(status !== undefined && { status }),
      ...(retryAfterMs !== undefined && { retryAfterMs }),
    };
  }
}

/** The failure of something that its caller stopped. */
export function abortedError(): FailureError {
  return new FailureError("aborted", "The request was aborted.");
}

/** The `failure` that a thrown value stands for. */
export function failureOf(error: unknown): Failure {
  // By name, since a program may load both the ESM and the CommonJS build.
  const isOurs = (error as Error | undefined)?.name === "FailureError";
  return (isOurs && (error as FailureError).failure) || { kind: "unknown", retryable: false };
}

const MAX_CAUSES = 4;

/** The message of a thrown value, followed by those of its causes. Never throws. */
export function describeError(error: unknown): string {
  const parts: string[] = [];
  try {
    let cause = error;
    for (let depth = 0; depth <= MAX_CAUSES && cause !== undefined && cause !== null; depth++) {
      const { message, code, errors, cause: next } = cause as Error & { code?: unknown; errors?: unknown[] };
      let text = typeof message === "string" ? message : typeof cause === "object" ? JSON.stringify(cause) : `${cause}`;
      if (typeof code === "string" && !text.includes(code)) text = text ? `${text} (${code})` : code;
      if (text && !parts.some((part) => part.includes(text))) parts.push(text);
      cause = next ?? errors?.[0];
    }
  } catch {
    // A value that cannot be printed adds nothing to what we have.
  }
  return parts.join(": ") || "Unknown error";
}
