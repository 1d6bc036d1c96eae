import type { WhenReady } from "../../lib/request.js";
import type { SessionEntry, SessionStore } from "../../lib/sessionEntries.js";
import { isPromiseLike } from "../../lib/whenReady.js";
import { Backlog } from "./Backlog.js";
import { callSafely } from "./callSafely.js";

/** Copies a growing list of entries to a store, in order. After a failure it starts again from the entry that failed. */
export class StoreWriter {
  /** Why an entry is not in the store, while that is so. */
  failure: { readonly error: unknown } | undefined;

  private readonly backlog = new Backlog();
  private stored: number;

  /** Holds its caller while an asynchronous store is writing. */
  readonly whenReady: WhenReady = this.backlog.whenEmpty;

  constructor(
    private readonly store: SessionStore,
    private readonly entries: readonly SessionEntry[],
    private readonly onFailure: (error: unknown) => void,
  ) {
    this.stored = entries.length;
  }

  /** Writes the entries that are not stored yet. */
  flush(): void {
    this.backlog.add(() => callSafely(() => this.writeRest(), this.fail));
  }

  /** Runs `action` when the writes so far have succeeded or failed. */
  afterWrites(action: () => void): void {
    this.backlog.add(action);
  }

  /** Tries once more, closes the store, and rejects if an entry is still not in it. */
  close(): Promise<void> {
    this.flush();
    return new Promise((resolve, reject) => {
      this.backlog.add(() => callSafely(() => this.store.close?.(), reject));
      this.backlog.add(() => (this.failure ? reject(this.failure.error) : resolve()));
    });
  }

  private writeRest(): PromiseLike<unknown> | undefined {
    for (; this.stored < this.entries.length; this.stored++) {
      const writing = this.store.append(this.entries[this.stored]!);
      if (!isPromiseLike(writing)) continue;
      return writing.then(() => {
        this.stored++;
        return this.writeRest();
      });
    }
    return (this.failure = undefined);
  }

  private readonly fail = (error: unknown): void => {
    const isNews = !this.failure;
    this.failure = { error };
    if (isNews) this.onFailure(error);
  };
}
