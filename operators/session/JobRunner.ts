import type { Observable } from "rxjs";
import { serialize } from "../../lib/serialize.js";
import type { AgentSessionEvent } from "../../lib/sessionEvents.js";
import type { EventHub } from "./EventHub.js";

/** A run or a manual compaction. It must end with `agent_settled` or a manual `compaction_end`, even if aborted. */
export type Job = (signal: AbortSignal) => Observable<AgentSessionEvent>;

/** Lets a session do one job at a time. */
export class JobRunner {
  private current: { readonly controller: AbortController; readonly atEnd: (() => void)[] } | undefined;
  // A job that is started by the end of a synchronous one waits for that one's stack to unwind.
  private readonly launch = serialize<() => void>((launch) => launch());

  /** `onIdle` may start the next job. */
  constructor(
    private readonly hub: EventHub,
    private readonly onIdle: () => void,
  ) {}

  get isBusy(): boolean {
    return this.current !== undefined;
  }

  /** Takes the session at once. `prepare` may then emit events, before it says what the job is. */
  start(prepare: () => Job): void {
    const controller = new AbortController();
    this.current = { controller, atEnd: [] };
    const job = prepare();
    const run = () => job(controller.signal).subscribe((event) => this.receive(event));
    this.hub.betweenEvents(() => this.launch(run));
  }

  abort(): void {
    const { current } = this;
    if (current) this.hub.betweenEvents(() => current.controller.abort());
  }

  /** Runs `action` now if there is no job, or else right after its last event and before the next job. */
  afterJob(action: () => void): void {
    if (this.current) this.current.atEnd.push(action);
    else action();
  }

  private receive(event: AgentSessionEvent): void {
    const isLast = event.type === "agent_settled" || (event.type === "compaction_end" && event.reason === "manual");
    if (!isLast) return this.hub.emit(event);
    const { atEnd } = this.current!;
    // Whoever sees the last event finds the session free, but a job that they start comes after the actions.
    this.current = undefined;
    this.hub.emitThen(event, () => {
      for (const action of atEnd) action();
      this.onIdle();
    });
  }
}
