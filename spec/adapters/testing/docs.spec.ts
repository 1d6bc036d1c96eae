// Each example of the page is a spec of its own, so running it declares its tests here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const page = readFileSync(join(__dirname, "../../../docs/testing.md"), "utf8");
const examples = Array.from(page.matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);

describe("docs/testing.md", () => {
  it("has examples that are tests of under 20 lines", () => {
    expect(examples.length).toBeGreaterThan(0);
    expect(examples.filter((code) => !/^it\(/m.test(code) || code.trimEnd().split("\n").length >= 20)).toEqual([]);
  });

  for (const code of examples) {
    const javascript = ts.transpile(code, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 });
    new Function("require", "exports", javascript)(require, {});
  }
});
