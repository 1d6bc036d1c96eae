// Builds dist/esm and dist/cjs. Types are checked by `npm run typecheck`, so that installing from git stays quick.
import { execFile } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
const compile = (...flags) => promisify(execFile)(process.execPath, [tsc, "--noEmit", "false", "--noCheck", ...flags]);

await rm("dist", { recursive: true, force: true });
await Promise.all([
  compile(),
  // `commonjs` turns import() into require(), which lets providers load lazily under a stock Jest.
  compile("--outDir", "dist/cjs", "--module", "commonjs", "--moduleResolution", "bundler"),
]);

// This folder's package.json hides the top one from Node and bundlers, so it repeats what they read there.
const { imports } = JSON.parse((await readFile("package.json", "utf8")).replaceAll("./dist/esm/", "./"));
const manifest = { type: "commonjs", imports, sideEffects: ["./index.js"] };
await writeFile("dist/cjs/package.json", JSON.stringify(manifest, null, 2));
