import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { failure, stall, toolCall } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import { FakeTerminal } from "../support/FakeTerminal.js";

const [MAIN, DEMO] = ["main", "demo"].map((name) => resolve(`dist/esm/adapters/cli/${name}.js`));
const ENV = { PATH: process.env.PATH, TERM: "xterm", SHELL: "/bin/sh" };
let server, folder, responses, children;

function start(program, args, env = {}) {
  const child = spawn(program, args, { cwd: folder, env: { ...ENV, ...env } });
  children.push(child);
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
  return { child, printed, ended: once(child, "close").then(([status]) => ({ status, ...printed })) };
}

/** Starts the command, and gives it one prompt in the way of its mode. */
function ask(mode, ...args) {
  const isRpc = mode === "rpc";
  const started = start(process.execPath, [MAIN, "--base-url", `${server.url}/v1`, "--mode", mode, ...args]);
  started.child.stdin[isRpc ? "write" : "end"](isRpc ? '{"type":"prompt","message":"Hi"}\n' : "Hi");
  return started;
}

async function until(condition) {
  for (const deadline = Date.now() + 20_000; !condition(); await sleep(20)) expect(Date.now()).toBeLessThan(deadline);
}

function endlessAnswer() {
  const event = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "x".repeat(1000) } }] })}\n\n`;
  return { headers: { "content-type": "text/event-stream" }, body: Array(100_000).fill(event) };
}

const writeTool = (name, body, start = "export default") =>
  writeFileSync(
    join(folder, name),
    `${start} [{ name: "look", description: "", parameters: { type: "object" }, ${body} }];`,
  );

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), "rx-cli-"));
  children = [];
  server = await startLoopback({ responses: ({ index }) => responses[index] });
});
afterEach(async () => {
  for (const child of children) child.kill("SIGKILL");
  await server.close();
  rmSync(folder, { recursive: true });
});

describe("the rx-assistant command", () => {
  it("prints its version and help, and refuses an unknown flag with status 2", async () => {
    const run = (flag) => start(process.execPath, [MAIN, flag]).ended;
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    expect(await run("--version")).toEqual({ status: 0, stdout: `${version}\n`, stderr: "" });
    expect((await run("--help")).stdout).toContain("--base-url");
    expect(await run("--nope")).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("--nope") });
  });

  it("tells a failure on stderr, harmlessly, with status 1", async () => {
    responses = [failure("auth", { errorMessage: "No\x1b[2J" })];
    expect(await ask("text").ended).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining("No␛[2J") });
  });

  it.each([
    ["tools.mjs", "export default"],
    ["tools.cjs", "exports.tools ="],
  ])("runs the tools of %s, keeps their logs off stdout, and ends despite their timers", async (name, exported) => {
    writeTool(
      name,
      'execute() { console.log("log"); process.stdout.write("raw"); setInterval(() => {}, 1000); return "Seen."; }',
      exported,
    );
    responses = [toolCall("look"), "Done."];
    expect(await ask("text", "--tools", name).ended).toEqual({ status: 0, stdout: "Done.\n", stderr: "log\nraw" });
    expect(server.requests[1].bodyText).toContain("Seen.");
  });

  it("passes over an export that is not a tool, and names a module that is missing", async () => {
    writeTool("tools.mjs", "execute() {}", "export const database = { execute() {} }; export const tools =");
    responses = ["Done."];
    expect(await ask("text", "--tools", "tools.mjs").ended).toMatchObject({ status: 0 });
    const { ended } = ask("text", "--tools", "absent.js");
    expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining("absent.js") });
  });

  it.each([
    ["a tool", "export default"],
    ["its module", "await new Promise(() => {}); export default"],
  ])("fails when %s waits for ever", async (_, exported) => {
    writeTool("tools.mjs", "execute: () => new Promise(() => {})", exported);
    responses = [toolCall("look")];
    const { ended } = ask("text", "--tools", "tools.mjs");
    expect(await ended).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining("can never happen") });
  });

  it("denies a call that needs approval when there is no one to ask", async () => {
    writeTool("tools.mjs", 'needsApproval: true, execute: () => console.log("ran")');
    responses = [toolCall("look"), "Done."];
    expect(await ask("text", "--tools", "tools.mjs").ended).toEqual({ status: 0, stdout: "Done.\n", stderr: "" });
  });

  it("closes the session file after a tool's uncaught error", async () => {
    writeTool("tools.mjs", 'execute: () => new Promise(() => setTimeout(() => { throw new Error("Stray"); }))');
    responses = [toolCall("look")];
    const { ended } = ask("text", "--tools", "tools.mjs", "--session", "chat.jsonl");
    expect(await ended).toEqual({ status: 1, stdout: "", stderr: "rx-assistant: Stray\n" });
    expect(readdirSync(folder).sort()).toEqual(["chat.jsonl", "tools.mjs"]);
  });

  describe.each(["json", "rpc"])("in %s mode", (mode) => {
    it("stops reading the answer while its reader is stalled, and ends quietly when the pipe closes", async () => {
      responses = [endlessAnswer()];
      const { child, ended } = ask(mode);
      child.stdout.pause();
      await until(() => server.requests[0]?.bytesSent > 0);
      const [request] = server.requests;
      for (let before = 0; request.bytesSent !== before; await sleep(500)) before = request.bytesSent;
      expect(request.bytesSent).toBeLessThan(30e6);
      child.stdout.destroy();
      expect(await ended).toMatchObject({ status: 0, stderr: "" });
      await request.closed;
      expect(request.hungUp).toBe(true);
    });

    it.each([
      ["SIGINT", 130],
      ["SIGTERM", 143],
    ])("saves the answer so far and closes the file on %s", async (signal, status) => {
      responses = [stall("Some")];
      const { child, printed, ended } = ask(mode, "--session", "chat.jsonl");
      await until(() => printed.stdout.includes("Some"));
      child.kill(signal);
      expect(await ended).toMatchObject({ status, stderr: "", stdout: expect.stringContaining("agent_settled") });
      expect(readdirSync(folder)).toEqual(["chat.jsonl"]);
      expect(readFileSync(join(folder, "chat.jsonl"), "utf8")).toMatch(/"Some".*"aborted"/);
    });
  });

  // util-linux's `script` supplies the pseudo-terminal.
  (process.platform === "linux" ? describe : describe.skip)("on a real terminal", () => {
    it.each([
      ["two Ctrl-C", 0, (child) => child.stdin.write("\x03\x03")],
      ["SIGTERM", 143, () => process.kill(Number(readFileSync(join(folder, "pid"), "utf8")), "SIGTERM")],
    ])("restores it and closes the file after %s", async (_, status, leave) => {
      responses = [stall("So far")];
      const command = `${process.execPath} ${MAIN} --base-url ${server.url}/v1 --session chat.jsonl`;
      const script = `sh -c 'echo $$ >pid; exec ${command}'; echo status $?; stty -a`;
      const { child, ended } = start("script", ["-qc", script, "/dev/null"]);
      const terminal = new FakeTerminal(80, 24);
      child.stdout.on("data", (text) => terminal.write(text));
      await terminal.shows("›");
      child.stdin.write("Hi\r");
      await terminal.shows("So far");
      leave(child);
      expect((await ended).stdout).toMatch(/\sicanon\s/);
      expect(await terminal.lines()).toEqual(expect.arrayContaining(["So far", `status ${status}`]));
      expect(terminal.emulator.modes.bracketedPasteMode).toBe(false);
      expect(readdirSync(folder).sort()).toEqual(["chat.jsonl", "pid"]);
    });
  });
});

describe("npm start", () => {
  it("streams a scripted answer with a tool call, and says that it is scripted", async () => {
    const { status, stdout } = await start(process.execPath, [DEMO]).ended;
    expect(stdout).toMatch(/loopback server.*SSE[^]*✓ weather {"city":"Kyoto"}[^]*Yes, take one/);
    expect(status).toBe(0);
  });

  it("reaches its own server though a proxy is set", async () => {
    const { status } = await start(process.execPath, [DEMO], { HTTP_PROXY: server.url }).ended;
    expect([status, server.connections]).toEqual([0, 0]);
  });

  it("asks the model of --base-url instead", async () => {
    responses = [toolCall("weather", { city: "Oslo" }), "Not today."];
    const { stdout } = await start(process.execPath, [DEMO, "--base-url", `${server.url}/v1`]).ended;
    expect(stdout).toMatch(/Oslo: 14 °C[^]*Not today\./);
    expect(stdout).not.toContain("loopback");
  });
});
