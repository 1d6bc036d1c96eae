import type { Observable } from "rxjs";
import type { Keyboard } from "../terminal/chatInTerminal.js";
import type { Output } from "../terminal/output.js";

/** What the command takes from its process. */
export interface Host {
  readonly stdin: Keyboard;
  readonly stdout: Output;
  readonly stderr: Output;
  /** Aborted when the command must stop. */
  readonly signal: AbortSignal;
  /** What tools print. While no one subscribes, it goes to `stderr`. */
  readonly logs$: Observable<string>;
}
