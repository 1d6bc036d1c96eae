import { describeError, FailureError, failureOf } from "../../lib/failure.js";
import type { StreamOptions } from "../../lib/request.js";

const MAX_MESSAGE_LENGTH = 4000;
/** A shorter key, such as a local server's placeholder, is also part of ordinary words. */
const DISTINCTIVE_LENGTH = 8;
const SECRET_NAME = /auth|key|token|secret|cookie|password|^sig/i;
const ESCAPE = /\\{1,2}u\w{4}|&#?\w{1,8};|%\w\w(?:%[89ABab]\w)*/.source;

/** The credentials of one call, remembered so that no error message repeats them. */
export class Secrets {
  private readonly requests: { readonly headers: StreamOptions["headers"]; readonly url?: URL }[] = [];
  private readonly values: string[] = [];

  /** Remembers credentials. */
  add(...values: readonly string[]): void {
    this.values.push(...values);
  }

  /** Remembers the credentials in a request's headers and query. */
  addFrom(headers: StreamOptions["headers"], url?: URL): void {
    this.requests.push({ headers, url });
  }

  /** A thrown value as it may be shown, with `advice` after its message. */
  redactError(error: unknown, advice = ""): FailureError {
    const failure = failureOf(error);
    return new FailureError(failure.kind, this.redact(describeError(error) + advice), failure);
  }

  /** Text as it may be shown: without credentials, and of a bounded length. */
  redact(text: string): string {
    const named = this.requests.flatMap(({ url, headers }) => [
      ...Object.entries(headers ?? {}),
      ...(url?.searchParams ?? []),
    ]);
    const values = named
      .filter(([name]) => SECRET_NAME.test(name))
      .map(([, value]) => `${value ?? ""}`.replace(/^\w+ /, ""));
    const secrets = [...this.values, ...values].filter(Boolean).sort((a, b) => b.length - a.length);
    const message = secrets.reduce((rest, secret) => rest.replace(patternOf(secret), "[redacted]"), text);
    // Cut only now, or the start of a key could be left.
    return message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}…` : message;
  }
}

/** Matches a secret, even where its punctuation has been escaped for JSON, HTML or a URL. */
function patternOf(secret: string): RegExp {
  const source = secret.replace(/[^A-Za-z0-9]/g, (character) => `(?:\\\\{0,3}\\${character}|${ESCAPE})`);
  return new RegExp(secret.length >= DISTINCTIVE_LENGTH ? source : `(?<![\\w-])${source}(?![\\w-])`, "g");
}
