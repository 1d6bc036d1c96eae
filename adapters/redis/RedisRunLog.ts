import { Subscription } from "rxjs";
import { now } from "../../lib/now.js";
import type { RunCommand } from "../runs/protocol.js";
import { BATCH_SIZE, type NewRun, type RunLog } from "../runs/RunStore.js";
import { coalesce } from "./coalesce.js";
import type { RedisLink } from "./RedisLink.js";
import { WRITE } from "./scripts.js";

/** Writes one run's frames in batches, holds its lease, and fetches its commands. */
export class RedisRunLog implements RunLog {
  private readonly lifetime = new Subscription();
  private readonly sync = coalesce(() => this.write());
  private readonly pending: string[] = [];
  /** Counts of frames: those that Redis has, and those of them that are still at the start of `pending`. */
  private written = 0;
  private stale = 0;
  private obeyed = 0;
  private renewedAt = now();
  private isEnding = false;

  constructor(
    private readonly link: RedisLink,
    private readonly run: NewRun,
  ) {
    this.lifetime.add(link.changesOf(run.id, "commands").subscribe(this.sync));
  }

  append(frame: string): void {
    if (this.lifetime.closed) return;
    this.pending.push(frame);
    this.sync();
  }

  end(): Promise<void> {
    this.isEnding = true;
    this.sync();
    return new Promise((resolve) => this.lifetime.add(() => resolve()));
  }

  private async write(): Promise<void> {
    if (this.lifetime.closed) return;
    const { link, run, pending } = this;
    const frames = pending.slice(this.stale, this.stale + BATCH_SIZE);
    const isLast = this.isEnding && this.stale + frames.length === pending.length;
    const args = [link.leaseMs, run.keepFinishedMs, this.written, this.obeyed, Number(isLast), ...frames];
    const reply = await link.run<[isWatched?: number, commands?: string[]]>(WRITE, run.id, args).catch(() => undefined);
    if (!reply && now() - this.renewedAt < link.leaseMs) return;

    const [isWatched, commands] = reply ?? [];
    if (!commands || isLast) this.lifetime.unsubscribe();
    if (isLast) return;
    if (!commands) return run.onCommand({ type: "stop" });
    this.renewedAt = now();
    this.written += frames.length;
    this.obeyed += commands.length;
    if ((this.stale += frames.length) < pending.length) this.sync();
    else pending.length = this.stale = 0;
    for (const command of commands) run.onCommand(JSON.parse(command) as RunCommand);
    if (!isWatched) run.onCommand({ type: "stop" });
  }
}
