import { isPromiseLike } from "../../lib/whenReady.js";

/** Does jobs one at a time, in order. While they are synchronous, so is it. A job must neither throw nor reject. */
export class Backlog {
  private jobs: (() => unknown)[] = [];
  private next = 0;
  private isWorking = false;
  private wait: { readonly over: Promise<void>; readonly end: () => void } | undefined;

  /** Whether every job has ended. */
  get isEmpty(): boolean {
    return !this.isWorking;
  }

  add(job: () => unknown): void {
    this.jobs.push(job);
    if (!this.isWorking) this.work();
  }

  /** A `WhenReady` that holds its caller until every job has ended. */
  readonly whenEmpty = (): Promise<void> | undefined => {
    if (this.isEmpty) return undefined;
    if (!this.wait) {
      let end!: () => void;
      this.wait = { over: new Promise((resolve) => (end = resolve)), end };
    }
    return this.wait.over;
  };

  private work(): void {
    this.isWorking = true;
    while (this.next < this.jobs.length) {
      const result = this.jobs[this.next++]!();
      if (isPromiseLike(result)) return void result.then(() => this.work());
    }
    this.jobs = [];
    this.next = 0;
    this.isWorking = false;
    this.wait?.end();
    this.wait = undefined;
  }
}
