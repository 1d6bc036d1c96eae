#!/usr/bin/env node
import { createRequire } from "node:module";
import { loadTools } from "./loadTools.js";

// Node loads the CommonJS build much sooner. Tools are loaded from here, since that build cannot import an ES module.
const require = createRequire(import.meta.url);
const { HELP, parseFlags }: typeof import("./flags.js") = require("../../../cjs/adapters/cli/flags.js");
const { runProcess }: typeof import("./runProcess.js") = require("../../../cjs/adapters/cli/runProcess.js");

void runProcess(async (host) => {
  const flags = parseFlags(process.argv.slice(2));
  if (flags.help) return void host.stdout.write(HELP);
  if (flags.version) return void host.stdout.write(`${require("../../../../package.json").version}\n`);
  const { runCommand }: typeof import("./runCommand.js") = require("../../../cjs/adapters/cli/runCommand.js");
  await runCommand(flags, host, await loadTools(flags.tools));
});
