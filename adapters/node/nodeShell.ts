import { spawn, type ChildProcess } from "node:child_process";
import { Observable } from "rxjs";
import type { ShellExecutor } from "../../operators/session/runShell.js";

/** Options for `nodeShell`. */
export interface NodeShellOptions {
  /** The program that is given `-c` and the command. `bash` by default. */
  readonly shell?: string;
  /** By default, this process's. */
  readonly cwd?: string;
  /** By default, this process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

const HAS_PROCESS_GROUPS = process.platform !== "win32";

/**
 * Runs the commands of `session.bash` as child processes with no input. Aborting one kills its process group.
 * It gives the model no tool.
 *
 * @example
 * const session = createSession({ model, shell: nodeShell() });
 */
export function nodeShell({ shell = "bash", cwd, env }: NodeShellOptions = {}): ShellExecutor {
  return (command, whenReady) =>
    new Observable((subscriber) => {
      const child = spawn(shell, ["-c", command], {
        cwd,
        env,
        stdio: ["ignore", "pipe", "pipe"],
        detached: HAS_PROCESS_GROUPS,
      });
      let hasEnded = false;
      child.on("error", (error) => subscriber.error(error));
      child.on("close", (exitCode) => {
        hasEnded = true;
        subscriber.next({ exitCode: exitCode ?? undefined });
        subscriber.complete();
      });
      for (const output of [child.stdout, child.stderr]) {
        const resume = () => output.resume();
        output.setEncoding("utf8").on("data", (text: string) => {
          subscriber.next(text);
          const ready = whenReady();
          if (!ready) return;
          output.pause();
          ready.then(resume, resume);
        });
        subscriber.add(() => output.destroy());
      }
      return () => {
        if (!hasEnded) kill(child);
      };
    });
}

function kill({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
