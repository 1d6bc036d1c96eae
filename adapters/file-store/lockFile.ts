import { mkdirSync, readdirSync, rmdirSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { randomId } from "../../lib/sessionIds.js";

const HEARTBEAT_MS = 5_000;
const STALE_MS = 15_000;

// Tells this process from an earlier one with the same pid, as in a restarted container. All its threads agree on it.
const STARTED_AT = Math.round(Number(process.hrtime.bigint()) / 1e6 - process.uptime() * 1e3);
const STARTED_AT_TOLERANCE_MS = 250;

const held = new Set<() => void>();

/**
 * Claims a file for one writer, or throws if another has it. Returns the function that releases it.
 *
 * Each contender puts an empty file named after itself in `PATH.lock/`, and only then looks for others, so two never
 * both win. The claim of a dead process counts for nothing at once, where lock libraries wait for it to grow old.
 */
export function lockFile(path: string): () => void {
  const folder = `${path}.lock`;
  const host = encodeURIComponent(hostname());
  const mine = [process.pid, STARTED_AT, randomId(), host].join("+");
  const claim = join(folder, mine);
  stake(claim);

  const heartbeat = setInterval(() => utimes(claim, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  const release = (): void => {
    clearInterval(heartbeat);
    held.delete(release);
    if (held.size === 0) process.off("exit", releaseAll);
    try {
      rmSync(claim);
      rmdirSync(folder);
    } catch {
      // Another claim is in the folder, or someone has removed it.
    }
  };
  if (held.size === 0) process.on("exit", releaseAll);
  held.add(release);

  for (const other of readdirSync(folder)) {
    if (other === mine) continue;
    const writer = liveWriter(folder, other, host);
    if (writer) {
      release();
      throw new Error(`it is locked: another writer has it open (${writer}). Close that session first`);
    }
    rmSync(join(folder, other), { force: true });
  }
  return release;
}

function stake(claim: string, attempts = 5): void {
  try {
    mkdirSync(dirname(claim), { recursive: true, mode: 0o700 });
    writeFileSync(claim, "", { mode: 0o600 });
  } catch (error) {
    // A writer that was leaving has removed the folder between the two steps.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || attempts === 1) throw error;
    stake(claim, attempts - 1);
  }
}

function releaseAll(): void {
  for (const release of held) release();
}

function liveWriter(folder: string, claim: string, thisHost: string): string | undefined {
  const [pid, startedAt, , host] = claim.split("+");
  if (host === thisHost && Number(pid) === process.pid) {
    return Math.abs(Number(startedAt) - STARTED_AT) <= STARTED_AT_TOLERANCE_MS ? "this process" : undefined;
  }
  if (!host || (host === thisHost && !isRunning(Number(pid)))) return undefined;
  // The pid is on another machine, or may have been given to another program since.
  const beatAt = statSync(join(folder, claim), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - beatAt < STALE_MS ? `process ${pid} on ${host}` : undefined;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
