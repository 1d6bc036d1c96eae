#!/usr/bin/env node
import { createRequire } from "node:module";
import { HELP, parseFlags } from "./flags.js";
import { runProcess } from "./runProcess.js";

void runProcess(async (host) => {
  const flags = parseFlags(process.argv.slice(2));
  if (flags.help) host.stdout.write(HELP);
  else if (flags.version) host.stdout.write(`${createRequire(import.meta.url)("rx-assistant/package.json").version}\n`);
  else await (await import("./runCommand.js")).runCommand(flags, host);
});
