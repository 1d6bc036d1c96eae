import { Observable } from "rxjs";
import type { WhenReady } from "../../lib/request.js";
import type { RunCommand } from "./protocol.js";
import { BATCH_SIZE, unknownRunError, type NewRun, type RunLog, type RunStore } from "./RunStore.js";

/** Beyond this many characters in finished runs, the oldest are forgotten early. */
const MAX_FINISHED_LENGTH = 256 * 1024 * 1024;

interface StoredRun {
  readonly owner: string | undefined;
  readonly frames: string[];
  /** Each is called when there is more to read. */
  readonly readers: Set<() => void>;
  /** Until the run ends. */
  producer: NewRun | undefined;
  length: number;
  /** Abandons a run that is going on, or forgets one that has ended. */
  timer?: ReturnType<typeof setTimeout>;
}

/** Keeps runs in this process. A slow reader holds only its place in the log. */
export class MemoryRunStore implements RunStore {
  private readonly runs = new Map<string, StoredRun>();
  /** Oldest first. */
  private readonly finished = new Set<string>();
  private finishedLength = 0;

  async create(producer: NewRun): Promise<RunLog | undefined> {
    const { id, owner, keepFinishedMs } = producer;
    if (this.runs.has(id)) return undefined;
    const run: StoredRun = { owner, frames: [], readers: new Set(), producer, length: 0 };
    this.runs.set(id, run);
    watchForAbandonment(run);
    return {
      append: (frame) => {
        run.frames.push(frame);
        run.length += frame.length;
        for (const read of run.readers) read();
      },
      end: async () => this.finish(id, run, keepFinishedMs),
    };
  }

  async find(id: string): Promise<StoredRun | undefined> {
    return this.runs.get(id);
  }

  follow(id: string, seen: number, whenReady: WhenReady): Observable<readonly string[]> {
    return new Observable((subscriber) => {
      const run = this.runs.get(id);
      if (!run) throw unknownRunError();
      let position = seen;
      let isBusy = false;
      const read = (): void => {
        if (isBusy) return;
        isBusy = true;
        while (position < run.frames.length && !subscriber.closed) {
          const ready = whenReady();
          if (ready) return void ready.then(resume);
          const batch = run.frames.slice(position, position + BATCH_SIZE);
          position += batch.length;
          subscriber.next(batch);
        }
        isBusy = false;
        if (!run.producer) subscriber.complete();
      };
      const resume = (): void => {
        isBusy = false;
        read();
      };
      run.readers.add(read);
      if (run.producer) clearTimeout(run.timer);
      subscriber.add(() => {
        run.readers.delete(read);
        watchForAbandonment(run);
      });
      read();
    });
  }

  async send(id: string, command: RunCommand): Promise<boolean> {
    const producer = this.runs.get(id)?.producer;
    producer?.onCommand(command);
    return producer !== undefined;
  }

  async close(): Promise<void> {
    for (const id of this.finished) this.forget(id);
  }

  private finish(id: string, run: StoredRun, keepMs: number): void {
    run.producer = undefined;
    setTimer(run, keepMs, () => this.forget(id));
    this.finishedLength += run.length;
    for (const oldest of this.finished) {
      if (this.finishedLength <= MAX_FINISHED_LENGTH) break;
      this.forget(oldest);
    }
    this.finished.add(id);
    for (const read of run.readers) read();
  }

  private forget(id: string): void {
    const run = this.runs.get(id)!;
    clearTimeout(run.timer);
    this.finishedLength -= run.length;
    this.finished.delete(id);
    this.runs.delete(id);
  }
}

function watchForAbandonment(run: StoredRun): void {
  const { producer, readers } = run;
  if (producer && readers.size === 0)
    setTimer(run, producer.abandonAfterMs, () => producer.onCommand({ type: "stop" }));
}

function setTimer(run: StoredRun, delayMs: number, act: () => void): void {
  clearTimeout(run.timer);
  run.timer = setTimeout(act, delayMs);
  // A log that waits to be forgotten must not keep the process alive. Only Node's timers have this method.
  if (!run.producer) run.timer.unref?.();
}
