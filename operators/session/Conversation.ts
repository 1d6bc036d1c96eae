import { map } from "rxjs";
import { failedEvent } from "../../lib/events.js";
import { abortedError, describeError } from "../../lib/failure.js";
import { emptyMessage } from "../../lib/MessageDraft.js";
import type { AssistantMessage } from "../../lib/messages.js";
import type { AgentMessage } from "../../lib/agentEvents.js";
import type { AgentSettledEvent, CompactionEndEvent, QueuedText } from "../../lib/sessionEvents.js";
import { bothReady } from "../../lib/whenReady.js";
import type { WhenReady } from "../../lib/request.js";
import { Approvals } from "./Approvals.js";
import type { EventHub } from "./EventHub.js";
import { JobRunner, type Job } from "./JobRunner.js";
import type { Journal } from "./Journal.js";
import { PromptQueue, type Prompt } from "./PromptQueue.js";
import { SessionRuns, type Controls, type RunSetup } from "./SessionRuns.js";

const ABORTED_COMPACTION: CompactionEndEvent = {
  type: "compaction_end",
  reason: "manual",
  aborted: true,
  willRetry: false,
};

interface CompactionOrder {
  readonly instructions: string | undefined;
  readonly resolve: (end: CompactionEndEvent) => void;
}

/** Decides when each prompt and each manual compaction has its turn, and answers whoever asked for it. */
export class Conversation {
  readonly jobs: JobRunner;
  readonly approvals: Approvals;
  /** Holds its caller for the listeners, the store and the application. */
  readonly whenReady: WhenReady;

  private readonly queue: PromptQueue;
  private readonly runs: SessionRuns;
  private readonly compactions: CompactionOrder[] = [];
  /** The prompts that the current run has taken and is working on. */
  private readonly answering: Prompt[] = [];
  /** Those that it had finished with when it took a follow-up. */
  private readonly answered: { readonly prompt: Prompt; readonly response: AssistantMessage }[] = [];
  /** The latest response of the current run. */
  private response: AssistantMessage | undefined;

  constructor(
    setup: RunSetup,
    private readonly controls: Readonly<Controls>,
    private readonly journal: Journal,
    private readonly hub: EventHub,
  ) {
    this.jobs = new JobRunner(hub, () => this.startNext());
    this.approvals = new Approvals((action) => hub.betweenEvents(action));
    this.queue = new PromptQueue((text) => hub.emit({ type: "queue_update", ...text }));
    this.whenReady = bothReady(bothReady(hub.backlog.whenEmpty, journal.writer.whenReady), setup.config.whenReady);
    const config = {
      ...setup.config,
      whenReady: this.whenReady,
      requestApproval: setup.config.requestApproval ?? ((request) => this.approvals.request(request)),
      getSteeringMessages: () => this.take("steering"),
      getFollowUpMessages: () => this.take("followUp"),
    } satisfies RunSetup["config"];
    this.runs = new SessionRuns({ ...setup, config }, controls, journal);
  }

  /** Whether nothing is in progress or waiting. */
  get isIdle(): boolean {
    return !this.jobs.isBusy && this.queue.isEmpty && this.compactions.length === 0;
  }

  submit(prompt: Prompt, queue: keyof QueuedText | undefined): void {
    if (this.isIdle) {
      this.answering.push(prompt);
      return this.jobs.start(() => this.run([prompt.message]));
    }
    const isInsteadOfAnswer = !this.approvals.isEmpty && queue !== "followUp";
    this.queue.add(isInsteadOfAnswer ? "steering" : (queue ?? "followUp"), prompt);
    if (isInsteadOfAnswer && !this.approvals.isEmpty) this.approvals.dismiss();
  }

  compact(order: CompactionOrder): void {
    this.compactions.push(order);
    this.startNext();
  }

  clearQueue(): QueuedText {
    const { text } = this.queue;
    for (const { resolve } of this.queue.takeAll()) resolve(this.failedResponse(abortedError()));
    return text;
  }

  /** Stops the job in progress, and the compactions that wait for it. */
  abort(): void {
    for (const { resolve } of this.compactions.splice(0)) resolve(ABORTED_COMPACTION);
    this.jobs.abort();
  }

  /** What a prompt resolves with when `error`, rather than a response, has the last word. */
  failedResponse(error: unknown, soFar: AssistantMessage = emptyMessage(this.controls.model)): AssistantMessage {
    return failedEvent(soFar, error).error;
  }

  private startNext(): void {
    if (this.jobs.isBusy || this.isIdle) return;
    this.jobs.start(() => {
      const order = this.compactions.shift();
      if (order) return this.compaction(order);
      const steering = this.take("steering");
      return this.run(steering.length > 0 ? steering : this.take("followUp"));
    });
  }

  private take(queue: keyof QueuedText): AgentMessage[] {
    const { steeringMode, followUpMode } = this.controls.settings;
    const taken = this.queue.take(queue, queue === "steering" ? steeringMode : followUpMode);
    const { response } = this;
    if (queue === "followUp" && taken.length > 0 && response) {
      for (const prompt of this.answering.splice(0)) this.answered.push({ prompt, response });
    }
    for (const prompt of taken) this.answering.push(prompt);
    return taken.map(({ message }) => message);
  }

  private run(prompts: readonly AgentMessage[]): Job {
    return (signal) =>
      this.runs.run(prompts, signal).pipe(
        map((event) => {
          if (event.type === "message_update") return event;
          if (event.type === "message_end" && event.message.role === "assistant") this.response = event.message;
          if (event.type === "turn_end") this.approvals.turnEnded();
          return event.type === "agent_settled" ? this.settle(event) : this.journal.record(event, this.controls.model);
        }),
      );
  }

  private settle(settled: AgentSettledEvent): AgentSettledEvent {
    const { writer } = this.journal;
    const { response } = this;
    const [prompts, answered] = [this.answering.splice(0), this.answered.splice(0)];
    this.response = undefined;
    const answer = (): void => {
      const { failure } = writer;
      for (const { prompt, response } of answered) {
        prompt.resolve(failure ? this.failedResponse(failure.error, response) : response);
      }
      const error = failure?.error ?? settled.errorMessage ?? (settled.aborted ? abortedError() : undefined);
      const final = error === undefined && response ? response : this.failedResponse(error, response);
      for (const { resolve } of prompts) resolve(final);
    };
    const answerOnceStored = () => writer.afterWrites(answer);
    // An abort must get past a listener that hangs.
    this.jobs.afterJob(settled.aborted ? answerOnceStored : () => this.hub.backlog.add(answerOnceStored));
    return writer.failure ? { ...settled, errorMessage: describeError(writer.failure.error) } : settled;
  }

  private compaction({ instructions, resolve }: CompactionOrder): Job {
    return (signal) =>
      this.runs.compact(this.journal.history(), "manual", signal, instructions).pipe(
        map((event) => {
          const recorded = this.journal.record(event, this.controls.model);
          if (recorded.type === "compaction_end") this.journal.writer.afterWrites(() => resolve(recorded));
          return recorded;
        }),
      );
  }
}
