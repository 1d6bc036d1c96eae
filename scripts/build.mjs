// Builds dist/esm and dist/cjs. Types are checked by `npm run typecheck`, so that installing from git stays quick.
import { execFile } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { rollup } from "rollup";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
const compile = (...flags) => promisify(execFile)(process.execPath, [tsc, "--noEmit", "false", "--noCheck", ...flags]);
const manifestText = await readFile("package.json", "utf8");

/** Node takes about a millisecond to load each ES module, so those that always load together become one file. */
async function buildEsm() {
  await compile("--outDir", "build", "--declarationDir", "dist/esm");
  const named = manifestText.matchAll(/dist\/esm\/([\w/-]+)\.js/g);
  const bundle = await rollup({
    input: Object.fromEntries(Array.from(named, ([, name]) => [name, `build/${name}.js`])),
    external: (id, importer) => importer && !id.startsWith(".") && !id.startsWith(process.cwd()),
    treeshake: { moduleSideEffects: false },
  });
  await bundle.write({
    dir: "dist/esm",
    chunkFileNames: "shared/[name].js",
    hoistTransitiveImports: false,
    minifyInternalExports: false,
  });
}

async function buildCjs() {
  // `commonjs` turns import() into require(), which lets providers load lazily under a stock Jest.
  await compile("--outDir", "dist/cjs", "--module", "commonjs", "--moduleResolution", "bundler");
  // This folder's package.json hides the top one from Node and bundlers, so it repeats what they read there.
  const { imports } = JSON.parse(manifestText.replaceAll("./dist/esm/", "./"));
  const manifest = { type: "commonjs", imports, sideEffects: ["./index.js"] };
  await writeFile("dist/cjs/package.json", JSON.stringify(manifest, null, 2));
}

for (const folder of ["build", "dist"]) await rm(folder, { recursive: true, force: true });
await Promise.all([buildEsm(), buildCjs()]);
