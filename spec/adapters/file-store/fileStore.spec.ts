import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { fileStore, readSessionFile } from "rx-assistant/node";
import { toolCall } from "rx-assistant/testing";
import { lines, openSession, tool } from "../../support/sessions.js";

let folder, path;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), "rx-session-"));
  path = join(folder, "chat.jsonl");
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

const read = (file = path) => fs.readFileSync(file, "utf8");
const modeOf = (file) => fs.statSync(file).mode & 0o777;

/** Opens the file, says each prompt, and gives the lines of the history. */
async function chat(...prompts) {
  const { session } = openSession(({ prompt }) => `Re ${prompt}`, { store: fileStore(path) });
  for (const prompt of prompts) await session.prompt(prompt);
  await session.close();
  return lines(session.messages);
}

const HEADER = '{"type":"session","version":3,"id":"s","timestamp":"2025-01-01T00:00:00.000Z","cwd":"/"}';
const entry = (id, parentId, fields = { type: "message", message: { role: "user", content: `é${id}🎉` } }) =>
  JSON.stringify({ id, parentId, timestamp: "2025-01-01T00:00:00.000Z", ...fields });
const CLEAN = `${HEADER}\n${entry("a", null)}\n${entry("b", "a")}\n`;
const CLEAN_LINES = ["user: éa🎉", "user: éb🎉"];

describe("fileStore", () => {
  it("creates a private file and its folders, resumes it, and leaves nothing else behind", async () => {
    path = join(folder, "new", "chat.jsonl");
    await chat("a\nb\u2028c");
    expect(await chat("d")).toEqual(["user: a\nb\u2028c", "assistant: Re a\nb\u2028c", "user: d", "assistant: Re d"]);
    expect([modeOf(path), modeOf(join(folder, "new"))]).toEqual([0o600, 0o700]);
    expect(fs.readdirSync(join(folder, "new"))).toEqual(["chat.jsonl"]);
  });

  it("makes an existing file private before it writes to it", async () => {
    fs.writeFileSync(path, "", { mode: 0o644 });
    await chat("a");
    expect(modeOf(path)).toBe(0o600);
  });

  it("has a message in the file before its tools run, and never the key", async () => {
    const tools = [tool("peek", () => ({ content: [], details: { stored: readSessionFile(path).length, big: 1n } }))];
    const { session } = openSession([toolCall("peek"), "ok"], { store: fileStore(path), tools, apiKey: "made-up-key" });
    await session.prompt("go");
    await session.close();
    expect(readSessionFile(path)[2].message.details).toEqual({ stored: 2, big: "1" });
    expect(read()).not.toContain("made-up-key");
  });

  it("opens a file that version 0.1.0 wrote", async () => {
    fs.copyFileSync(join(__dirname, "../../fixtures/session-0.1.0.jsonl"), path);
    const { session } = openSession([], { store: fileStore(path) });
    expect(lines(session.state.messages)).toEqual([
      "user: Is it raining in Oslo?",
      "assistant:",
      "toolResult: Rain, 8 °C",
      "assistant: Yes, take an umbrella.",
      "bashExecution: date",
      "user: And tomorrow?",
      "assistant: Tomorrow will be dry, with a light wind from the west.",
      "compactionSummary: It rains in Oslo today.",
      "user: Thanks",
      "assistant: You are welcome.",
    ]);
    expect(session.messages).toHaveLength(4);
    expect(session.state).toMatchObject({ name: "Oslo", thinkingLevel: "low" });
    await session.close();
  });

  it("keeps entries and fields that it does not know", async () => {
    const text = `${CLEAN}${entry("c", "b", { type: "hologram", depth: 3 })}\n{"type":"note"}\n`;
    fs.writeFileSync(path, text);
    expect(await chat("x")).toEqual([...CLEAN_LINES, "user: x", "assistant: Re x"]);
    expect(read().startsWith(text)).toBe(true);
    expect(readSessionFile(path).slice(2, 4)).toMatchObject([{ depth: 3 }, { parentId: "c" }]);
  });

  it.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["a BOM", `\ufeff${CLEAN}`],
    ["blank lines and spaces", `\n${CLEAN.replaceAll("\n", " \t\n\n  ")}`],
    ["no final line break", CLEAN.trimEnd()],
  ])("opens and extends a file saved with %s", async (_name, text) => {
    fs.writeFileSync(path, text);
    await chat("x");
    expect(await chat()).toEqual([...CLEAN_LINES, "user: x", "assistant: Re x"]);
    expect(read().startsWith(text)).toBe(true);
  });

  it("sets aside a last line torn at any byte, and goes on from a fresh line", async () => {
    const whole = Buffer.from(`${HEADER}\n${entry("a", null)}`);
    for (let length = 1; length < whole.length; length++) {
      fs.writeFileSync(path, whole.subarray(0, length));
      fs.writeFileSync(`${path}.torn`, "");
      await chat("x");
      expect(await chat()).toEqual(["user: x", "assistant: Re x"]);
      const torn = whole.subarray(length < HEADER.length ? 0 : HEADER.length + 1, length);
      expect(fs.readFileSync(`${path}.torn`).subarray(0, -1).equals(torn)).toBe(true);
    }
  });

  it.each([
    ["a corrupt line", `${HEADER}\r\n\r\n{"type":"mess\r\n${entry("a", null)}`, "line 3 is not valid JSON"],
    ["a last line spoilt by an edit", CLEAN.replace(/}\n$/, ",}\n"), "line 3 is not valid JSON"],
    ["a misspelt type", CLEAN.replace('"message",', '"Message ",'), 'line 2 has the misspelt type or role "Message "'],
    ["a text block without text", CLEAN.replace('"éa🎉"', '[{"type":"text"}]'), 'line 2 is not a valid "message"'],
    ["a line that is no entry", `${HEADER}\n[1]\n`, "line 2 is not a session entry"],
    ["a deleted line", `${HEADER}\n${entry("b", "a")}\n`, 'line 2 follows the entry "a"'],
    ["a repeated line", `${CLEAN}${entry("b", "a")}\n`, 'line 4 repeats the id "b"'],
    [
      "a broken message",
      `${HEADER}\n${entry("a", null, { type: "message", message: { role: "assistant" } })}\n`,
      'line 2 is not a valid "message"',
    ],
    ["two files joined", CLEAN + CLEAN, "line 4 is a second header"],
    ["a newer version", CLEAN.replace('"version":3', '"version":4') + '{"torn', "its format version is 4"],
    ["an older version", CLEAN.replace('"version":3,', ""), "its format version is 1"],
    ["no header", `${entry("a", null)}\n`, "line 1 is not a session header"],
    ["someone's notes", "Buy milk", "line 1 is not valid JSON"],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "line 1 is not UTF-8"],
    ["Latin-1", Buffer.from(CLEAN.replaceAll("🎉", ""), "latin1"), "line 2 is not UTF-8"],
  ])("refuses %s, names the file and the cause, and changes nothing", (_name, content, cause) => {
    fs.writeFileSync(path, content);
    expect(() => fileStore(path)).toThrow(`${path}: ${cause}`);
    expect(fs.readFileSync(path).equals(Buffer.from(content))).toBe(true);
    expect(fs.readdirSync(folder)).toEqual(["chat.jsonl"]);
  });

  it("refuses a folder and a pipe", () => {
    expect(() => fileStore(folder)).toThrow(`${folder}: EISDIR`);
    spawnSync("mkfifo", [path]);
    expect(() => fileStore(path)).toThrow("not a regular file");
  });
});

describe("a second writer", () => {
  it("is refused in the same process, by any path, until the first has closed", () => {
    const first = fileStore(path);
    const link = join(folder, "link.jsonl");
    fs.symlinkSync(path, link);
    expect(() => fileStore(path)).toThrow(`${path}: it is locked`);
    expect(() => fileStore(link)).toThrow("another writer has it open (this process)");
    first.close();
    fileStore(link).close();
  });

  it.each([
    ["a live process", () => [process.ppid, hostname(), 0], true],
    ["another machine", () => [1, "elsewhere", 0], true],
    ["a dead process", () => [spawnSync("true").pid, hostname(), 0], false],
    ["an earlier process with our pid", () => [process.pid, hostname(), 0], false],
    ["a pid that another program has now", () => [process.ppid, hostname(), 16], false],
    ["a machine that has gone silent", () => [1, "elsewhere", 16], false],
  ])("finds the claim of %s", (_name, describeClaim, isRefused) => {
    const [pid, host, ageSeconds] = describeClaim();
    const claim = join(`${path}.lock`, `${pid}+-5000+0+${encodeURIComponent(host)}`);
    fs.mkdirSync(`${path}.lock`);
    fs.writeFileSync(claim, "");
    fs.utimesSync(claim, Date.now() / 1000, Date.now() / 1000 - ageSeconds);
    const open = () => fileStore(path).close();
    if (isRefused) expect(open).toThrow(`process ${pid}`);
    else open();
    expect(fs.existsSync(claim)).toBe(isRefused);
  });

  it.each([
    ["appends", () => fs.appendFileSync(path, `${entry("z", null)}\n`), "another writer changed it"],
    [
      "replaces the file",
      () => (fs.copyFileSync(path, `${path}~`), fs.renameSync(`${path}~`, path)),
      "another writer changed it",
    ],
    ["deletes the file", () => fs.rmSync(path), "it was moved or deleted"],
  ])("that ignores the lock and %s is noticed at the next write", async (_name, interfere, cause) => {
    const { session, requests } = openSession([], { store: fileStore(path) });
    interfere();
    const before = fs.existsSync(path) && read();
    expect((await session.prompt("a")).errorMessage).toContain(`${path}: ${cause}`);
    await expect(session.close()).rejects.toThrow(cause);
    expect([requests, fs.existsSync(path) && read()]).toEqual([[], before]);
  });
});
