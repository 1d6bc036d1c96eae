import { computed, Injectable, signal } from "@angular/core";
import { toObservable, toSignal } from "@angular/core/rxjs-interop";
import { attachRun, EMPTY_STATE, startRun, toState, type RemoteRun, type SessionState } from "rx-assistant";
import { of, type Subscription, switchMap } from "rxjs";
import type { ConversationView } from "../api";

const RUNS_URL = "/api/runs";
const CONVERSATION_URL = "/api/conversation";

/** The conversation as signals. */
@Injectable({ providedIn: "root" })
export class Chat {
  /** Empty until the conversation has loaded. */
  readonly model = signal("");
  readonly state = signal(EMPTY_STATE);
  readonly run = signal<RemoteRun | undefined>(undefined);
  readonly busy = computed(() => this.state().status !== "idle");
  readonly reconnecting = toSignal(toObservable(this.run).pipe(switchMap((run) => run?.reconnecting$ ?? of(false))));
  private subscription?: Subscription;

  /** Shows the conversation as the server has it, and joins an answer that is in progress. */
  async load({ fresh = false } = {}): Promise<void> {
    try {
      if (fresh) await fetch(CONVERSATION_URL, { method: "DELETE" });
      const response = await fetch(CONVERSATION_URL);
      if (!response.ok) throw new Error(`status ${response.status}`);
      const { model, messages, runId }: ConversationView = await response.json();
      this.model.set(model);
      this.follow(runId ? attachRun(RUNS_URL, runId) : undefined, messages);
    } catch (error) {
      this.state.update((state) => ({ ...state, errorMessage: `The conversation could not be loaded (${error}).` }));
    }
  }

  /** `onRefused` is called if the run ends without the server having taken the prompt. */
  send(prompt: string, onRefused: () => void): void {
    const { messages } = this.state();
    this.follow(startRun(RUNS_URL, { body: { prompt } }), messages);
    this.subscription?.add(() => {
      if (this.state().messages[messages.length]?.role !== "user") onRefused();
    });
  }

  private follow(run: RemoteRun | undefined, messages: SessionState["messages"]): void {
    this.subscription?.unsubscribe();
    this.run.set(run);
    this.state.set({ ...EMPTY_STATE, messages, status: run ? "running" : "idle" });
    // A run never errors: a failure arrives as `errorMessage` in the state.
    this.subscription = run?.pipe(toState(this.state())).subscribe((state) => this.state.set(state));
  }
}
