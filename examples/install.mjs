// Installs the example in the current folder, with this checkout of rx-assistant packed as a user would get it.
// A `file:` link would bring the checkout's own rxjs along, and two copies do not agree on types or on virtual time.
import { execSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const checkout = fileURLToPath(new URL("..", import.meta.url));
const npm = (command, cwd) =>
  execSync(`npm ${command} --no-audit --no-fund --loglevel=error`, { cwd, stdio: "inherit" });

if (!existsSync(join(checkout, "node_modules"))) npm("ci", checkout);

const folder = mkdtempSync(join(tmpdir(), "rx-assistant-"));
try {
  npm(`pack "${checkout}"`, folder);
  // The rest comes from the example's lockfile, which so never goes stale when the library changes.
  npm(`install --no-save --include=dev "${join(folder, readdirSync(folder)[0])}"`);
} finally {
  rmSync(folder, { recursive: true });
}
