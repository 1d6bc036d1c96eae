// Each file is a program of its own, since declaration merging in one would change the types of the others.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const options = {
  strict: true,
  skipLibCheck: true,
  module: ts.ModuleKind.NodeNext,
  types: [],
  // An application has one copy of RxJS, but this folder's packages bring a second.
  paths: { rxjs: [pathOf("../../node_modules/rxjs/dist/types/index.d.ts")] },
};

for (const name of readdirSync(pathOf("types"))) {
  test(`${name} compiles under strict`, () => {
    const host = ts.createCompilerHost(options);
    const program = ts.createProgram([pathOf(`types/${name}`)], options, host);
    assert.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host), "");
  });
}
