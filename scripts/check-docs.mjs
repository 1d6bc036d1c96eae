// Type-checks each ```ts block of the README and docs/ (or of the pages named) as a module of its own.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import ts from "typescript";

const named = process.argv.slice(2);
const pages = named.length > 0 ? named : ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)];

// Examples may use these two names without making them.
const given = `declare const model: import("rx-assistant").Model; declare const context: import("rx-assistant").Context;`;
const sources = new Map([[resolve("given.d.ts"), given]]);
for (const page of pages.filter((name) => name.endsWith(".md"))) {
  const text = readFileSync(page, "utf8");
  for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```/gms)) {
    // Blank lines keep the line numbers of the page.
    const padding = "\n".repeat(text.slice(0, index).split("\n").length);
    sources.set(resolve(`${page}.${index}.ts`), `${padding}${code}\nexport {};`);
  }
}

const entryPoints = Object.entries(JSON.parse(readFileSync("package.json", "utf8")).exports)
  .filter(([, targets]) => targets.import)
  .map(([subpath, targets]) => [`rx-assistant${subpath.slice(1)}`, [targets.import.default.replace("/dist/esm", "")]]);
const { compilerOptions } = JSON.parse(readFileSync("tsconfig.json", "utf8"));
const paths = Object.fromEntries(entryPoints);
const overrides = { paths, types: ["node", "jest"], isolatedDeclarations: false, declaration: false };
const config = { compilerOptions: { ...compilerOptions, ...overrides }, files: ["index.ts"] };
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."));

const host = ts.createCompilerHost(options);
host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
const program = ts.createProgram([...sources.keys()], options, host);
const problems = [...sources.keys()].flatMap((path) => {
  const file = program.getSourceFile(path);
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
});
console.log(ts.formatDiagnostics(problems, host) || `${sources.size - 1} examples compile.`);
process.exitCode = problems.length > 0 ? 1 : 0;
