import { constants } from "node:os";
import { PassThrough } from "node:stream";
import { Subject } from "rxjs";
import { describeError } from "../../lib/failure.js";
import { safeText } from "../terminal/safeText.js";
import { ShownError, UsageError } from "./errors.js";
import type { Host } from "./Host.js";

/** How long a stop may take. A reader that has stalled would otherwise keep the process alive. */
const GRACE_MS = 1000;

/**
 * Runs a command as this process, and then exits. A signal or an uncaught error aborts
 * `host.signal` first, so that the terminal is restored and the session file closed; a second signal exits at once.
 */
export async function runProcess(command: (host: Host) => Promise<void>): Promise<never> {
  const { stdout, stderr } = process;
  const controller = new AbortController();
  const logs$ = new Subject<string>();
  let forcedStatus: number | undefined;
  let failure: unknown;

  const tellFailure = (done?: () => void): void => {
    stderr.write(reportOf(failure), done);
    failure = undefined;
  };
  const stop = (status: number): void => {
    if (forcedStatus !== undefined) process.exit(forcedStatus);
    forcedStatus = status;
    setTimeout(() => {
      tellFailure();
      process.exit(status);
    }, GRACE_MS);
    controller.abort();
  };
  const fail = (error: unknown): void => {
    failure ??= error;
    if (forcedStatus === undefined) stop(1);
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => stop(128 + constants.signals[signal]));
  process.on("uncaughtException", fail);
  // Node would take an event loop with nothing left in it for a success.
  process.on("beforeExit", () => fail(new Error("A tool or its module waits for something that can never happen.")));
  // Writers hear of a closed pipe through their callbacks.
  for (const output of [stdout, stderr]) output.on("error", () => {});
  divertOutput((text) => (logs$.observed ? logs$.next(text) : stderr.write(safeText(text))));

  let status = 0;
  try {
    await command({ stdin: process.stdin, stdout, stderr, signal: controller.signal, logs$ });
  } catch (error) {
    if (forcedStatus === undefined && !(error instanceof ShownError)) failure = error;
    status = error instanceof UsageError ? 2 : 1;
  }
  await new Promise((resolve) => stdout.write("", resolve));
  await new Promise<void>((resolve) => tellFailure(resolve));
  // A tool may have left a timer or a socket open.
  return process.exit(forcedStatus ?? status);
}

function reportOf(failure: unknown): string {
  const advice = failure instanceof UsageError ? "\nSee rx-assistant --help." : "";
  return failure === undefined ? "" : `rx-assistant: ${safeText(describeError(failure))}${advice}\n`;
}

/** What a tool prints must not land among JSON records or live rows. `console` also writes through these streams. */
function divertOutput(print: (text: string) => void): void {
  // A child process or a logger that is handed the stream writes to its descriptor: that of stderr.
  const value = Object.assign(new PassThrough({ encoding: "utf8" }).on("data", print), { fd: 2 });
  Object.defineProperties(process, { stdout: { value }, stderr: { value } });
}
