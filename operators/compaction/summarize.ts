import { Observable, timer, type Subscriber } from "rxjs";
import type { RetryPolicy } from "../../lib/backoff.js";
import { hasFailed, textOf, type AssistantMessage } from "../../lib/messages.js";
import type { Model } from "../../lib/model.js";
import type { Context } from "../../lib/request.js";
import { serialize } from "../../lib/serialize.js";
import type { CompactionEvent, CompactionReason } from "../../lib/sessionEvents.js";
import { subscribeWithin } from "../../lib/subscribeWithin.js";
import { scheduleRetry } from "../session/scheduleRetry.js";
import { CHARACTERS_PER_TOKEN } from "./estimateTokens.js";
import { summaryRequest } from "./summaryPrompt.js";

const MAX_SUMMARY_TOKENS = 8_192;
const MIN_SUMMARY_TOKENS = 256;
/** Below this length, an overflow is not the piece's fault. */
const MIN_PIECE_LENGTH = 256;
/** No window is so small that it is worth starting with less. */
const MIN_FIRST_PIECE_LENGTH = 4_000;

/** What `summarize` works with. */
interface SummaryJob {
  readonly model: Model;
  readonly reason: CompactionReason;
  readonly instructions: string | undefined;
  readonly retry: RetryPolicy | false | undefined;
  readonly request: (context: Context, maxTokens: number) => Observable<AssistantMessage>;
}

/** The last value of `summarize`. */
export interface Summary {
  readonly summary: string;
  readonly truncated?: boolean;
}

/**
 * Emits the events of any retries, then the summary of a transcript. Errors if it cannot be had.
 *
 * A transcript that has just overflowed will not fit one request either. So it is read in pieces, each with the summary
 * of those before it, and the pieces are halved whenever the provider finds one too long.
 */
export function summarize(transcript: string, job: SummaryJob): Observable<CompactionEvent | Summary> {
  return new Observable((subscriber) => new Summarizer(transcript, job, subscriber).ask());
}

class Summarizer {
  private readonly step = serialize<() => void>((step) => step());
  private summary = "";
  private attempt = 0;
  private maxTokens: number;
  private pieceLength: number;

  constructor(
    private unread: string,
    private readonly job: SummaryJob,
    private readonly subscriber: Subscriber<CompactionEvent | Summary>,
  ) {
    const window = job.model.contextWindow || Infinity;
    this.maxTokens = Math.min(MAX_SUMMARY_TOKENS, job.model.maxTokens || Infinity, Math.ceil(window / 4));
    const room = Math.max((window - this.maxTokens) * CHARACTERS_PER_TOKEN, MIN_FIRST_PIECE_LENGTH);
    this.pieceLength = Math.min(room, unread.length);
  }

  ask(): void {
    const context = summaryRequest(this.unread.slice(0, this.pieceLength), this.summary, this.job.instructions);
    this.after(this.job.request(context, this.maxTokens), (response) => this.receive(response));
  }

  private receive(response: AssistantMessage): void {
    const retry = hasFailed(response) && scheduleRetry(response, this.attempt + 1, this.job.retry);
    if (retry) {
      this.attempt = retry.attempt;
      this.subscriber.next({ type: "summarization_retry_scheduled", ...retry });
      return this.after(timer(retry.delayMs), () => this.askAgain());
    }
    if (this.attempt > 0) this.subscriber.next({ type: "summarization_retry_finished" });
    this.attempt = 0;
    if (this.wasTooLong(response) && this.shrink()) return this.ask();
    if (hasFailed(response)) return this.subscriber.error(new Error(response.errorMessage));
    this.accept(response);
  }

  private askAgain(): void {
    this.subscriber.next({ type: "summarization_retry_attempt_start", source: "compaction", reason: this.job.reason });
    this.ask();
  }

  // Some servers take a prompt that all but fills the window, and then stop after a few tokens.
  private wasTooLong({ failure, stopReason, usage }: AssistantMessage): boolean {
    const hadNoRoom = stopReason === "length" && usage.output < Math.min(MIN_SUMMARY_TOKENS, this.maxTokens);
    return hadNoRoom || failure?.kind === "context_overflow";
  }

  private shrink(): boolean {
    const length = Math.min(this.pieceLength, this.unread.length);
    if (length <= MIN_PIECE_LENGTH) return false;
    this.pieceLength = Math.ceil(length / 2);
    // Others count the room for the answer against the window.
    if (this.maxTokens >= 2 * MIN_SUMMARY_TOKENS) this.maxTokens = Math.ceil(this.maxTokens / 2);
    return true;
  }

  private accept(response: AssistantMessage): void {
    this.summary = textOf(response).trim();
    if (!this.summary) return this.subscriber.error(new Error("The model wrote an empty summary."));
    this.unread = this.unread.slice(this.pieceLength);
    if (this.unread) return this.ask();
    const { summary } = this;
    this.subscriber.next({ summary, ...(response.stopReason === "length" && { truncated: true }) });
    this.subscriber.complete();
  }

  private after<T>(source: Observable<T>, next: (value: T) => void): void {
    const error = (error: unknown) => this.subscriber.error(error);
    this.step(() => subscribeWithin(this.subscriber, source, { next, error }));
  }
}
