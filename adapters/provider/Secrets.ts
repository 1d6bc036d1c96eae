import { describeError, FailureError, failureOf } from "../../lib/failure.js";
import type { HttpRequest } from "../http/Send.js";

const MAX_MESSAGE_LENGTH = 4000;
/** A shorter key, such as a local server's placeholder, is also part of ordinary words. */
const DISTINCTIVE_LENGTH = 8;
const SECRET_NAME = /auth|key|token|secret|cookie|password|^sig/i;

/** The credentials of one call, remembered so that no error message repeats them. */
export class Secrets {
  private readonly requests: Omit<HttpRequest, "body">[] = [];
  private readonly values: string[] = [];

  /** Remembers credentials. */
  add(...values: readonly string[]): void {
    this.values.push(...values);
  }

  /** Remembers the credentials in a request's headers and query. */
  addFrom({ url, headers }: HttpRequest): void {
    this.requests.push({ url, headers });
  }

  /** The error as it may be shown: without credentials, and of a bounded length. */
  redact(error: unknown): FailureError {
    const named = this.requests.flatMap(({ url, headers }) => [...Object.entries(headers), ...url.searchParams]);
    const values = named.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value.replace(/^\w+ /, ""));
    const forms = [...this.values, ...values].flatMap((value) => [value, encodeURIComponent(value.toWellFormed())]);
    let message = describeError(error);
    for (const secret of forms.sort((a, b) => b.length - a.length)) {
      if (secret.length >= DISTINCTIVE_LENGTH) message = message.replaceAll(secret, "[redacted]");
      else if (secret) message = message.replace(wholeWord(secret), "[redacted]");
    }
    // Cut only now, or the start of a key could be left.
    if (message.length > MAX_MESSAGE_LENGTH) message = `${message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}…`;
    const failure = failureOf(error);
    return new FailureError(failure.kind, message, failure);
  }
}

function wholeWord(text: string): RegExp {
  return new RegExp(`(?<![\\w-])${text.replace(/\W/g, "\\$&")}(?![\\w-])`, "g");
}
