import type { Observable } from "rxjs";
import { FailureError } from "../../lib/failure.js";
import type { WhenReady } from "../../lib/request.js";
import type { RunCommand } from "./protocol.js";

/** The most frames that a store gives a reader at once. */
export const BATCH_SIZE = 256;

/** A run that a store is asked to keep. */
export interface NewRun {
  readonly id: string;
  readonly owner: string | undefined;
  /** After this long with no reader, the store gives the run a `stop` command. */
  readonly abandonAfterMs: number;
  /** The store forgets the run this long after its end. */
  readonly keepFinishedMs: number;
  onCommand(command: RunCommand): void;
}

/** The producer's side of a run's log. Neither method throws or rejects. */
export interface RunLog {
  append(frame: string): void;
  /** Resolves when readers can see the end. */
  end(): Promise<void>;
}

/** Keeps the logs of runs, and carries commands to their producers. A frame is the data of one SSE event. */
export interface RunStore {
  /** Gives `undefined` if the id is taken, even by a call that is still in progress elsewhere. */
  create(run: NewRun): Promise<RunLog | undefined>;
  find(id: string): Promise<{ readonly owner: string | undefined } | undefined>;
  /** The frames after the first `seen`, to the run's end. It errors with a `FailureError` if that will never come. */
  follow(id: string, seen: number, whenReady: WhenReady): Observable<readonly string[]>;
  /** Resolves with whether the run was still going on. */
  send(id: string, command: RunCommand): Promise<boolean>;
  close(): Promise<void>;
}

/** The failure of a run that a store does not have. */
export function unknownRunError(): FailureError {
  return new FailureError("invalid_request", "There is no such run: it may have expired.", { status: 404 });
}
