import { Observable, type Subscriber } from "rxjs";
import type { ApprovalAnswer, ApprovalRequest } from "../../lib/tools.js";

const TYPED_INSTEAD: ApprovalAnswer = { approved: false, reason: "The user wrote a message instead of answering." };

/** The tool calls that wait for an answer. */
export class Approvals {
  private readonly waiting = new Map<string, Subscriber<ApprovalAnswer>>();
  private isDismissed = false;

  /** `deliver` decides when the run hears of an answer. */
  constructor(private readonly deliver: (action: () => void) => void) {}

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  /** The loop's `requestApproval`. */
  request({ toolCallId }: ApprovalRequest): Observable<ApprovalAnswer> {
    return new Observable((subscriber) => {
      if (this.isDismissed) return subscriber.next(TYPED_INSTEAD);
      this.waiting.set(toolCallId, subscriber);
      return () => this.waiting.delete(toolCallId);
    });
  }

  /** Returns whether the call was waiting. */
  answer(toolCallId: string, answer: ApprovalAnswer): boolean {
    const subscriber = this.waiting.get(toolCallId);
    if (subscriber) {
      this.waiting.delete(toolCallId);
      this.deliver(() => subscriber.next(answer));
    }
    return subscriber !== undefined;
  }

  /** Denies the calls that wait, and any others of the same response, because the user has moved on. */
  dismiss(): void {
    this.isDismissed = true;
    const subscribers = [...this.waiting.values()];
    this.waiting.clear();
    for (const subscriber of subscribers) this.deliver(() => subscriber.next(TYPED_INSTEAD));
  }

  turnEnded(): void {
    this.isDismissed = false;
  }
}
