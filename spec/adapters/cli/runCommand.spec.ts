import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { NEVER } from "rxjs";
import { failure } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import { parseFlags } from "../../../adapters/cli/flags.js";
import { runCommand } from "../../../adapters/cli/runCommand.js";
import { Reader } from "../../support/Reader.js";

let server, folder, responses;

async function run(args, input: string | Buffer = "") {
  const [stdout, stderr] = [new Reader(), new Reader()];
  const host = {
    stdin: new PassThrough().end(input),
    stdout,
    stderr,
    signal: new AbortController().signal,
    logs$: NEVER,
  };
  await runCommand(parseFlags(["--base-url", `${server.url}/v1`, ...args]), host);
  return { stdout, stderr };
}

beforeEach(async () => {
  jest.replaceProperty(process, "env", { OPENAI_API_KEY: "made-up-vendor-key" });
  jest.spyOn(console, "error").mockImplementation();
  folder = mkdtempSync(join(tmpdir(), "rx-cli-"));
  responses = [];
  server = await startLoopback({ responses: ({ index }) => responses[index] ?? "Hello." });
});
afterEach(async () => {
  jest.restoreAllMocks();
  rmSync(folder, { recursive: true });
  await server.close();
});

describe("parseFlags", () => {
  it.each([
    ["--mode xml", "--mode must be one of text, json, rpc"],
    ["--thinking lots", "--thinking must be one of"],
    ["--api soap", "--api must be one of"],
    ["--max-tokens 1e3", "--max-tokens must be a whole number"],
    ["--base-url localhost:8080", "http://"],
    ["--snapshots", "needs --mode json or rpc"],
    ["--mode rpc hello", "on stdin"],
    ["--modle x", "--modle"],
    ["--model", "--model"],
  ])("refuses %s", (args, why) => {
    expect(() => parseFlags(args.split(" "))).toThrow(why);
  });

  it("takes words that start with a dash for text", () => {
    const flags = parseFlags(["--system", "---\ntitle: x", "-p", "- a list", "--model=a b"]);
    expect(flags).toMatchObject({ system: "---\ntitle: x", prompt: "- a list", model: "a b", mode: "text" });
  });
});

describe("runCommand", () => {
  it("sends the flags to a local server, and no vendor's key", async () => {
    const { stdout } = await run(["-p", "--model", "m", "--system", "Be brief.", "two", "words"]);
    expect(stdout.text).toBe("Hello.\n");
    const [{ body, headers }] = server.requests;
    expect(body).toMatchObject({ model: "m", messages: [{ content: "Be brief." }, { role: "user" }] });
    expect([server.requests[0].prompt, body.tools, headers.authorization]).toEqual(["two words", undefined, undefined]);
  });

  it("sends RX_ASSISTANT_API_KEY to the server of --base-url", async () => {
    process.env.RX_ASSISTANT_API_KEY = "made-up-own-key";
    await run(["-p", "Hi", "--api", "openai-responses"]);
    expect(server.requests).toMatchObject([
      { api: "openai-responses", headers: { authorization: "Bearer made-up-own-key" } },
    ]);
  });

  it.each([
    ["UTF-8", Buffer.from("世界\n")],
    ["UTF-8 with a BOM", Buffer.from("\ufeff世界\n")],
    ["UTF-16", Buffer.from("\ufeff世界\n", "utf16le")],
    ["UTF-8 cut in a character", Buffer.from("世界\n世").subarray(0, -1)],
  ])("puts piped %s before the prompt", async (_, input) => {
    await run(["-p", "Translate"], input);
    expect(server.requests[0].prompt).toBe("世界\n\nTranslate");
  });

  it.each([
    ["no prompt", " \n", "There is no prompt"],
    ["binary input", Buffer.from([0x89, 0x50, 0xff, 0]), "not UTF-8 text"],
    ["UTF-16 with no BOM", Buffer.from("Hi", "utf16le"), "another encoding"],
    ["input over the limit", Buffer.alloc(2 ** 25 + 1, "x"), "32 MiB"],
  ])("refuses %s without a request", async (_, input, why) => {
    await expect(run(["-p"], input)).rejects.toThrow(why);
    expect(server.requests).toEqual([]);
  });

  it.each([[["-p"]], [["--mode", "json"]], [[]]])("fails with the provider's message, given %j", async (args) => {
    responses = [failure("auth", { errorMessage: "Wrong key." })];
    await expect(run([...args, "Hi"])).rejects.toThrow("Wrong key.");
  });

  it("names the variable for a server that wants a key, unless it is set", async () => {
    responses = [failure("auth"), failure("auth")];
    await expect(run(["-p", "Hi"])).rejects.toThrow("401");
    process.env.RX_ASSISTANT_API_KEY = "made-up-own-key";
    await expect(run(["-p", "Hi"])).rejects.toThrow("401");
    expect(jest.mocked(console.error).mock.calls).toEqual([[expect.stringContaining("set RX_ASSISTANT_API_KEY")]]);
  });

  it("says on stderr that an answer was cut short", async () => {
    responses = [{ content: "Half", stopReason: "length" }];
    const { stdout, stderr } = await run(["-p", "Hi"]);
    expect([stdout.text, stderr.text]).toEqual(["Half\n", expect.stringContaining("token limit")]);
  });

  it("writes the header, then the events, in JSON mode", async () => {
    const { records } = (await run(["--mode", "json", "Hi"])).stdout;
    expect(records[0]).toMatchObject({ type: "session", version: 3, cwd: process.cwd() });
    expect([records[1], records.at(-1)]).toEqual([{ type: "agent_start" }, { type: "agent_settled", aborted: false }]);
  });

  it("resumes a session file, and puts a new session beside it", async () => {
    const args = ["--session", join(folder, "chat.jsonl")];
    await run([...args, "-p", "One"]);
    await run([...args, "--mode", "rpc"], '{"type":"new_session"}\n{"type":"prompt","message":"Aside"}\n');
    await run([...args, "-p", "Two"]);
    expect(server.requests.map(({ body }) => body.messages.length)).toEqual([1, 1, 3]);
    expect(readdirSync(folder).sort()).toEqual([expect.stringMatching(/^chat-\w{8}\.jsonl$/), "chat.jsonl"]);
  });

  it("names a session file that it cannot read", async () => {
    const path = join(folder, "notes.txt");
    writeFileSync(path, "my\nnotes\n");
    await expect(run(["--session", path, "-p", "Hi"])).rejects.toThrow("notes.txt");
  });
});
