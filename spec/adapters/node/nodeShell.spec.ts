import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { nodeShell } from "rx-assistant/node";
import { ofType } from "rx-assistant/operators";
import { firstValueFrom } from "rxjs";
import { gate, openSession } from "../../support/sessions.js";

const open = (options, more) => openSession([], { shell: nodeShell(options), ...more });
const firstOutput = (session) => firstValueFrom(session.events$.pipe(ofType("bash_execution_update")));

describe("nodeShell", () => {
  it("gives both streams and the exit code, and no input", async () => {
    const cwd = realpathSync(tmpdir());
    const { output, exitCode } = await open({ cwd }).session.bash("cat; pwd; echo oops >&2; exit 3");
    expect([output.trim().split("\n").sort(), exitCode]).toEqual([[cwd, "oops"], 3]);
  });

  it("keeps a character whole that comes in two writes", async () => {
    expect((await open().session.bash("printf '\\303'; sleep 0.05; printf '\\251'")).output).toBe("é");
  });

  it("kills the command's own children when aborted", async () => {
    const { session } = open();
    const result = session.bash("sleep 20 & echo $!; wait");
    const pid = (await firstOutput(session)).delta.trim();
    session.abortBash();
    expect((await result).cancelled).toBe(true);
    const isAlive = async () => /^[^Z]/.test((await session.bash(`ps -o stat= -p ${pid}`)).output);
    for (let tries = 0; tries < 100 && (await isAlive()); tries++) await sleep(20);
    expect(await isAlive()).toBe(false);
  });

  it("reads no more while the session's consumers are not ready", async () => {
    const { promise, open: release } = gate();
    let isReady = false;
    const { session, seen } = open({}, { whenReady: () => (isReady ? undefined : promise) });
    const result = session.bash("head -c 4000000 /dev/zero");
    await firstOutput(session);
    await sleep(50);
    expect(seen("bash_execution_update")).toHaveLength(1);
    isReady = true;
    release();
    await result;
    expect(seen("bash_execution_update").reduce((sum, { delta }) => sum + delta.length, 0)).toBe(4e6);
  });

  it("names a shell that is missing", async () => {
    expect((await open({ shell: "no-such-shell" }).session.bash("ls")).errorMessage).toContain("no-such-shell");
  });
});
