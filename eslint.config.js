import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

const forbid = (...patterns) => ({ "no-restricted-imports": ["error", { patterns }] });
const rxjsInternals = { regex: "^rxjs/internal", message: "Use RxJS's public API." };
const nodeOnly = { regex: "^(node:|undici$)", message: "This code also runs in browsers." };
const upward = (folders) => ({
  regex: `^(\\.\\./)+(${folders}|index\\.js$)|^#send$`,
  message: "Imports point one way: adapters → operators → lib.",
});

const nodeAdapters = ["node", "cli", "terminal", "rpc", "file-store", "loopback", "redis"];

export default defineConfig(
  { ignores: ["build", "**/dist", "**/coverage", "**/.angular"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser, ...globals.jest } },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }] },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  { files: ["lib/**"], rules: forbid(upward("operators/|adapters/"), nodeOnly, rxjsInternals) },
  { files: ["operators/**"], rules: forbid(upward("adapters/"), nodeOnly, rxjsInternals) },
  { files: ["adapters/**", "index.ts"], rules: forbid(nodeOnly, rxjsInternals) },
  {
    files: [`adapters/{${nodeAdapters}}/**`, "adapters/http/*Undici.ts"],
    rules: forbid(rxjsInternals),
  },
);
