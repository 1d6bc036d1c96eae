import { LONGEST_TIMER_MS } from "../../lib/longestTimer.js";
import type { SseReply } from "../sse/SseReply.js";
import { MemoryRunStore } from "./MemoryRunStore.js";
import { readRequest, refusal, type RunIntent, type RunRequest } from "./readRequest.js";
import { ACCEPTED, NOTHING_MORE, refusedReply, runReply } from "./replies.js";
import { RunProducer, type ProducerOptions, type StartRun } from "./RunProducer.js";
import { unknownRunError, type RunStore } from "./RunStore.js";
import { toClientError } from "./toClientEvents.js";

const LIMITS = ["abandonAfterMs", "keepFinishedMs", "maxRuns", "maxRunLength"] as const;

/** Options for `createRunRegistry`. */
export interface RunRegistryOptions extends ProducerOptions {
  /** Where logs are kept. By default in this process; `redisRunStore` shares them between processes. */
  readonly store?: RunStore;
  /** A run that has had no reader for this long is stopped. 2 minutes by default. */
  readonly abandonAfterMs?: number;
  /** How long a finished run can still be read. 5 minutes by default. */
  readonly keepFinishedMs?: number;
  /** The most runs going on at once in this process; more are refused with 503. 10,000 by default. */
  readonly maxRuns?: number;
}

/** A request about a run that exists. `approve` also covers a denial. */
export interface RunAccess {
  readonly action: "attach" | "stop" | "approve";
  readonly runId: string;
  /** The `user` who started the run. */
  readonly owner: string | undefined;
}

/** How to answer one request. */
export interface HandleOptions {
  /** Called if the request is for a new run. Without it, such a request is refused. */
  readonly start?: StartRun;
  /** Who is asking. A run belongs to the user who started it, and by default is closed to all others. */
  readonly user?: string;
  /** Decides in place of that default. Only `true` allows. */
  readonly authorize?: (access: RunAccess) => boolean | PromiseLike<boolean>;
}

/** Owns runs, so that they outlive the connections that start them. Make one with `createRunRegistry`. */
export interface RunRegistry {
  /** How many runs are going on in this process. */
  readonly size: number;
  /** Answers any request of a client: start, attach, resume, stop, approve or deny. It never rejects. */
  handle(request: RunRequest, options?: HandleOptions): Promise<SseReply>;
  /** Stops a run, with no check. Resolves with whether it was going on. */
  stop(runId: string): Promise<boolean>;
  /** Stops this process's runs, tells their readers why, and releases the store. */
  close(): Promise<void>;
}

/**
 * Serves runs over HTTP from one endpoint. A disconnect stops nothing, and no repeated request starts a second run.
 * The client is `startRun`, or a plain `EventSource`.
 *
 * @example
 * const runs = createRunRegistry();
 * app.all("/chat", (req, res) => {
 *   const start = (run: RunHandle) => agentLoop(req.body.prompt, context, { model, ...run });
 *   return writeSse(res, runs.handle(req, { user: req.user.id, start }));
 * });
 */
export function createRunRegistry(options: RunRegistryOptions = {}): RunRegistry {
  return new Registry(options);
}

class Registry implements RunRegistry {
  private readonly store: RunStore;
  private readonly lifetimes: { readonly abandonAfterMs: number; readonly keepFinishedMs: number };
  /** Each with a Promise of its end. */
  private readonly producers = new Map<RunProducer, Promise<unknown>>();
  private isClosed = false;

  constructor(private readonly options: RunRegistryOptions) {
    const { store = new MemoryRunStore(), abandonAfterMs = 120_000, keepFinishedMs = 300_000 } = options;
    for (const name of LIMITS) {
      const limit = options[name];
      if (limit !== undefined && !(limit > 0)) throw new RangeError(`${name} must be a positive number, not ${limit}.`);
    }
    this.store = store;
    this.lifetimes = {
      abandonAfterMs: toDelay(abandonAfterMs),
      keepFinishedMs: toDelay(keepFinishedMs),
    };
  }

  get size(): number {
    return this.producers.size;
  }

  async handle(request: RunRequest, options: HandleOptions = {}): Promise<SseReply> {
    try {
      const intent = readRequest(request);
      return intent ? await this.answer(intent, options) : NOTHING_MORE;
    } catch (error) {
      return refusedReply(toClientError(error, this.options.onError));
    }
  }

  stop(runId: string): Promise<boolean> {
    return this.store.send(runId, { type: "stop" });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const producer of this.producers.keys()) producer.stop("The server is shutting down.");
    await Promise.all(this.producers.values());
    await this.store.close();
  }

  private async answer(intent: RunIntent, { start, user, authorize }: HandleOptions): Promise<SseReply> {
    const { runId, command } = intent;
    const reply = runReply(this.store, intent, this.options.onError);
    const isFull = this.isClosed || this.size >= (this.options.maxRuns ?? 10_000);
    const mayStart = intent.mayStart && start;
    if (mayStart && !isFull && (await this.reach(() => this.launch(runId, user, start)))) return reply;

    const run = await this.reach(() => this.store.find(runId));
    if (!run && mayStart) throw refusal(503, "The server cannot take another run just now.");
    if (!run) throw intent.mayStart ? refusal(405, "This endpoint does not start runs.") : unknownRunError();
    const { owner } = run;
    const isAllowed = authorize ? await authorize({ action: command?.type ?? "attach", runId, owner }) : owner === user;
    if (isAllowed !== true) throw refusal(403, "This run is not open to you.");
    if (!command) return reply;
    if (await this.reach(() => this.store.send(runId, command))) return ACCEPTED;
    throw refusal(409, "The run has already ended.");
  }

  /** Resolves with `false` if the run exists already. */
  private async launch(id: string, owner: string | undefined, start: StartRun): Promise<boolean> {
    const producer = new RunProducer(id, this.options);
    const created = this.store.create({ id, owner, ...this.lifetimes, onCommand: (command) => producer.obey(command) });
    const release = (): boolean => this.producers.delete(producer);
    this.producers.set(producer, created.then((log) => log && producer.run(start, log)).then(release, release));
    return (await created) !== undefined;
  }

  /** A store that is out of reach may be back soon, so the client is asked to try again. */
  private async reach<T>(useStore: () => Promise<T>): Promise<T> {
    try {
      return await useStore();
    } catch (error) {
      toClientError(error, this.options.onError);
      throw refusal(503, "The server cannot reach its store of runs.");
    }
  }
}

function toDelay(ms: number): number {
  return Math.min(Math.ceil(ms), LONGEST_TIMER_MS);
}
