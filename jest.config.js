import { readFileSync } from "node:fs";

const manifest = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));

// Examples from the docs import the package by name; in specs that name means the source.
const entryPoints = Object.entries(manifest.exports)
  .filter(([, targets]) => targets.import)
  .map(([subpath, targets]) => [
    `^rx-assistant${subpath.slice(1)}$`,
    targets.import.default.replace("./dist/esm", "<rootDir>").replace(/\.js$/, ".ts"),
  ]);

const tsconfig = {
  target: "es2022",
  module: "commonjs",
  moduleResolution: "bundler",
  rootDir: ".",
  isolatedModules: true,
};

const common = {
  roots: ["<rootDir>/spec"],
  modulePathIgnorePatterns: ["<rootDir>/spec/interop", "<rootDir>/spec/package"],
  transform: { "\\.ts$": ["ts-jest", { tsconfig }] },
  moduleNameMapper: {
    ...Object.fromEntries(entryPoints),
    "^#send$": "<rootDir>/adapters/http/sendWithUndici.ts",
    "^(\\.{1,2}/.*)\\.js$": "$1",
  },
};

export default {
  testTimeout: 30_000,
  projects: [
    { ...common, displayName: "unit", testMatch: ["**/*.spec.ts"], testPathIgnorePatterns: ["/spec/integration/"] },
    { ...common, displayName: "integration", testMatch: ["**/spec/integration/**/*.spec.ts"] },
  ],
};
