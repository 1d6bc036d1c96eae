import { BehaviorSubject, Observable, Subject } from "rxjs";
import { serialize } from "../../lib/serialize.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import { reduceState } from "../../lib/sessionReducer.js";
import type { SessionState } from "../../lib/sessionState.js";
import { Backlog } from "./Backlog.js";
import { ListenerCalls, type Listener } from "./ListenerCalls.js";

/** Gives each event to the state, the extensions, the subscribers and the listeners, in that order and in turn. */
export class EventHub {
  readonly events$: Observable<AgentSessionEvent>;
  readonly state$: Observable<SessionState>;
  /** What the listeners have yet to do. */
  readonly backlog: Backlog = new Backlog();
  readonly calls: ListenerCalls;

  private readonly events = new Subject<AgentSessionEvent>();
  private readonly states: BehaviorSubject<SessionState>;
  private readonly listeners = new Set<{ readonly listener: Listener }>();
  private readonly postponed: (() => void)[] = [];
  private isDelivering = false;
  private readonly enqueue = serialize<AgentSessionEvent | (() => void)>((item) =>
    typeof item === "function" ? item() : this.deliver(item),
  );

  constructor(
    initial: SessionState,
    private readonly extensions: readonly Listener[],
    onError: (error: unknown) => void,
  ) {
    this.calls = new ListenerCalls(onError);
    this.states = new BehaviorSubject(initial);
    this.state$ = new Observable((subscriber) => {
      // The first state is a delivery too: what its subscriber does must not overtake it.
      const join = () => void this.states.subscribe(subscriber);
      if (this.isDelivering) join();
      else this.dispatch(join);
    });
    this.events$ = this.events.asObservable();
  }

  get state(): SessionState {
    return this.states.value;
  }

  emit(event: AgentSessionEvent): void {
    this.dispatch(event);
  }

  /** Emits an event, and runs `action` once everyone has seen it and before anything that they set off. */
  emitThen(event: AgentSessionEvent, action: () => void): void {
    this.dispatch(() => {
      this.deliver(event);
      action();
    });
  }

  /** Changes what no event can tell of. */
  amendState(changes: Partial<SessionState>): void {
    this.dispatch(() => this.states.next({ ...this.state, ...changes }));
  }

  /**
   * Runs `action` now or, during a delivery, as soon as that is over. Whatever moves a run on goes through here: were
   * its events only queued, its tools would start before anyone had seen what led to them.
   */
  betweenEvents(action: () => void): void {
    if (this.isDelivering) this.postponed.push(action);
    else action();
  }

  listen(listener: Listener): () => void {
    const registration = { listener };
    this.listeners.add(registration);
    return () => void this.listeners.delete(registration);
  }

  complete(): void {
    this.dispatch(() => {
      this.calls.close();
      this.states.complete();
      this.events.complete();
    });
  }

  private dispatch(item: AgentSessionEvent | (() => void)): void {
    if (this.isDelivering) return this.enqueue(item);
    this.isDelivering = true;
    this.enqueue(item);
    this.isDelivering = false;
    while (this.postponed.length > 0) this.postponed.shift()!();
  }

  private deliver(event: AgentSessionEvent): void {
    const state = reduceState(this.state, event);
    if (state !== this.state) this.states.next(state);
    for (const extension of this.extensions) {
      const working = this.calls.call(extension, event);
      if (working) this.backlog.add(() => working);
    }
    this.events.next(event);
    if (this.listeners.size === 0) return;
    for (const registration of [...this.listeners]) {
      this.backlog.add(() => this.listeners.has(registration) && this.calls.call(registration.listener, event));
    }
  }
}
