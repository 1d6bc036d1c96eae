import { finalize, isObservable, noop, Observable, Subject, take, throwError, type Subscriber } from "rxjs";
import type { AgentEvent } from "../../lib/agentEvents.js";
import { fromEventually, type Eventually } from "../../lib/eventually.js";
import { abortedError } from "../../lib/failure.js";
import { serialize } from "../../lib/serialize.js";
import { isPromiseLike } from "../../lib/whenReady.js";

/**
 * Sequential work, written like an async function with `yield*` for `await`. It waits on Observables instead of
 * Promises, so it is as synchronous as they are, and it resumes from a queue, so the stack stays flat (law 6).
 */
export type Task<T = void> = Generator<Observable<unknown>, T, unknown>;

type Step<T> = IteratorResult<Observable<unknown>, T>;

/** Waits for the first value of `source`, or `undefined` if it has none. Its error is thrown. */
export function* firstOf<T>(source: Observable<T>): Task<T> {
  return (yield source) as T;
}

/** What the tasks of one run share: its subscriber, its queue and its abort. */
export class AgentRun {
  /** Whether the run has been told to stop. Its tasks then go straight to their closing events. */
  aborted = false;

  private readonly aborted$ = new Subject<never>();
  private controller: AbortController | undefined;
  private busy = false;
  // No task resumes during a delivery, so nothing is run or requested before subscribers have seen what led to it.
  private readonly enqueue = serialize<AgentEvent | (() => void)>((item) => {
    this.busy = true;
    if (typeof item === "function") item();
    else this.subscriber.next(item);
    this.busy = false;
  });

  constructor(private readonly subscriber: Subscriber<AgentEvent>) {}

  /** Aborted with the run. It is made on first use, because controllers are costly on Node. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.aborted) this.controller.abort();
    return this.controller.signal;
  }

  /** Delivers an event, after any that is being delivered. */
  emit(event: AgentEvent): void {
    if (this.busy) this.subscriber.next(event);
    else this.enqueue(event);
  }

  /** Aborts the signal, and fails every wait. */
  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    const stop = (): void => {
      // The signal goes first: a provider's own ending can know more than its last event did.
      this.controller?.abort();
      this.aborted$.error(abortedError());
    };
    // Inside the queue, so that everything has stopped before any task emits its closing events.
    if (this.busy) stop();
    else this.enqueue(stop);
  }

  /** Mirrors `source` until the run is aborted, then fails. After an abort, `source` is not subscribed to. */
  untilAborted<T>(source: Observable<T>): Observable<T> {
    if (this.aborted) return throwError(abortedError);
    return new Observable<T>((subscriber) => {
      // Through an observer, so that a teardown that throws does not keep the abort from the other waits.
      subscriber.add(this.aborted$.subscribe({ error: (error: unknown) => subscriber.error(error) }));
      source.subscribe(subscriber);
    });
  }

  /** Calls the application and waits for its answer, but never past an abort. */
  *call<T>(hook: () => Eventually<T>): Task<T> {
    if (this.aborted) throw abortedError();
    const answer = hook();
    if (!isObservable(answer) && !isPromiseLike(answer)) return answer;
    // A hook may abort the run itself, and nobody would then hear its rejection.
    if (this.aborted && isPromiseLike(answer)) answer.then(undefined, noop);
    return yield* firstOf(this.untilAborted(fromEventually(answer)));
  }

  /** Runs a task for its subscriber, and emits its outcome. A task always runs to its end. */
  spawn<T>(task: Task<T>): Observable<T> {
    return new Observable<T>((subscriber) => {
      const advance = (resume: () => Step<T>): void => {
        let step: Step<T>;
        try {
          step = resume();
        } catch (error) {
          return subscriber.error(error);
        }
        if (!step.done) return waitFor(step.value);
        subscriber.next(step.value);
        subscriber.complete();
      };
      const waitFor = (source: Observable<unknown>): void => {
        let resume = () => task.next();
        // The task goes on only once the source has been torn down.
        source
          .pipe(
            take(1),
            finalize(() => this.enqueue(() => advance(resume))),
          )
          .subscribe({
            next: (value) => (resume = () => task.next(value)),
            error: (error: unknown) => (resume = () => task.throw(error)),
          });
      };
      this.enqueue(() => advance(() => task.next()));
    });
  }
}
