import { Console } from "node:console";
import { constants } from "node:os";
import { Writable } from "node:stream";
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

  const stop = (status: number): void => {
    if (forcedStatus !== undefined) process.exit(forcedStatus);
    forcedStatus = status;
    setTimeout(() => process.exit(status), GRACE_MS);
    controller.abort();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => stop(128 + constants.signals[signal]));
  process.on("uncaughtException", (error) => {
    failure ??= error;
    if (forcedStatus === undefined) stop(1);
  });
  // Writers hear of a closed pipe through their callbacks.
  for (const output of [stdout, stderr]) output.on("error", () => {});
  // A tool's `console.log` must not land among JSON records or live rows.
  globalThis.console = consoleTo((text) => (logs$.observed ? logs$.next(text) : stderr.write(safeText(text))));

  let status = 0;
  try {
    await command({ stdin: process.stdin, stdout, stderr, signal: controller.signal, logs$ });
  } catch (error) {
    if (forcedStatus === undefined && !(error instanceof ShownError)) failure = error;
    status = error instanceof UsageError ? 2 : 1;
  }
  const advice = failure instanceof UsageError ? "\nSee rx-assistant --help." : "";
  const report = failure === undefined ? "" : `rx-assistant: ${safeText(describeError(failure))}${advice}\n`;
  await new Promise((resolve) => stdout.write("", resolve));
  await new Promise((resolve) => stderr.write(report, resolve));
  // A tool may have left a timer or a socket open.
  return process.exit(forcedStatus ?? status);
}

function consoleTo(print: (text: string) => void): Console {
  const write = (text: string, _: unknown, done: () => void): void => {
    print(text);
    done();
  };
  return new Console(new Writable({ decodeStrings: false, write }));
}
