import { Observable } from "rxjs";
import { FailureError } from "../../lib/failure.js";
import type { WhenReady } from "../../lib/request.js";
import { BATCH_SIZE, unknownRunError, type RunStore } from "../runs/RunStore.js";
import { coalesce } from "./coalesce.js";
import { RedisLink, type RedisClient } from "./RedisLink.js";
import { RedisRunLog } from "./RedisRunLog.js";
import { CREATE, FIND, READ, SEND } from "./scripts.js";

/** Options for `redisRunStore`. */
export interface RedisRunStoreOptions {
  /** Starts every key. `rx-assistant:` by default. */
  readonly prefix?: string;
  /** A producer that has not been heard from for this long is taken for dead. 15 s by default. */
  readonly leaseMs?: number;
}

/**
 * Keeps runs in Redis Streams, so that any process can attach to, stop or approve a run that another is producing.
 * `client` is the application's own, already connected, and is never closed here.
 *
 * @example
 * const runs = createRunRegistry({ store: redisRunStore(await createClient().connect()) });
 */
export function redisRunStore(client: RedisClient, options: RedisRunStoreOptions = {}): RunStore {
  const { prefix = "rx-assistant:", leaseMs = 15_000 } = options;
  if (!Number.isInteger(leaseMs) || leaseMs <= 0)
    throw new RangeError(`leaseMs must be a positive integer, not ${leaseMs}.`);
  const link = new RedisLink(client, prefix, leaseMs);
  return {
    async create(run) {
      // A reader with nothing to read shows itself once a tick.
      const watchMs = run.abandonAfterMs + link.tickMs;
      const args = [JSON.stringify({ owner: run.owner }), leaseMs, watchMs, run.keepFinishedMs];
      return (await link.run(CREATE, run.id, args)) ? new RedisRunLog(link, run) : undefined;
    },
    async find(id) {
      const [found] = await link.run<[string | null]>(FIND, id);
      return found ? (JSON.parse(found) as { owner: string | undefined }) : undefined;
    },
    follow: (id, seen, whenReady) => follow(link, id, seen, whenReady),
    send: async (id, command) => (await link.run(SEND, id, [JSON.stringify(command)])) === 1,
    close: async () => link.close(),
  };
}

function follow(link: RedisLink, id: string, seen: number, whenReady: WhenReady): Observable<readonly string[]> {
  return new Observable((subscriber) => {
    let position = seen;
    const readBatch = async (): Promise<void> => {
      await whenReady();
      if (subscriber.closed) return;
      const [state, ...frames] = await link.run<string[]>(READ, id, [position + 1, BATCH_SIZE]);
      position += frames.length;
      if (frames.length > 0) subscriber.next(frames);
      if (frames.length === BATCH_SIZE) read();
      else if (state === "ended") subscriber.complete();
      else if (state === "gone") throw unknownRunError();
      else if (state === "dead") {
        throw new FailureError("server", "The server that was producing this run has gone away.", { retryable: false });
      }
    };
    const read = coalesce(() => readBatch().catch((error: unknown) => subscriber.error(error)));
    read();
    return link.changesOf(id, "log").subscribe(read);
  });
}
