import { Subject } from "rxjs";
import { createFaux, stall, toolCall } from "rx-assistant/testing";
import { chatInTerminal } from "../../../adapters/terminal/chatInTerminal.js";
import { createSession } from "../../../operators/createSession.js";
import { FakeTerminal } from "../../support/FakeTerminal.js";
import { Reader } from "../../support/Reader.js";

const [CTRL_C, CTRL_D] = ["\x03", "\x04"];
const closers = [];

function chat(responses, tool = {}) {
  const { model, streamFn, requests } = createFaux({ responses });
  const execute = jest.fn(() => "Removed.");
  const tools = [{ name: "remove", description: "", parameters: { type: "object" }, execute, ...tool }];
  const session = createSession({ model, streamFn, tools });
  const terminal = new FakeTerminal(60);
  const left = chatInTerminal(session, { input: terminal.keyboard, output: terminal });
  closers.push(() => session.close().then(() => left));
  const type = (keys, expected) => (terminal.keyboard.write(keys), expected && terminal.shows(expected));
  return { session, terminal, requests, execute, left, type };
}

beforeEach(() => jest.replaceProperty(process, "env", { TERM: "xterm" }));
afterEach(async () => {
  await Promise.all(closers.splice(0).map((close) => close()));
  jest.restoreAllMocks();
});

describe("chatInTerminal", () => {
  it("keeps the cursor after wide characters, and sends on Enter", async () => {
    const { terminal, requests, type } = chat(["Hello."]);
    await type("世界🎉!\x1b[D", "世界🎉!");
    expect(terminal.emulator.buffer.active.cursorX).toBe(8);
    await type("\r", "Hello.");
    expect(requests[0].prompt).toBe("世界🎉!");
  });

  it("sends a paste of several lines as one prompt, and only on Enter", async () => {
    const { requests, type } = chat(["Hello."]);
    await type("\x1b[200~one\rtwo\r\x1b[201~three\\\rfour", "four");
    expect(requests).toEqual([]);
    await type("\r", "Hello.");
    expect(requests[0].prompt).toBe("one\ntwo\nthree\nfour");
  });

  it("steers a run with what is typed during it", async () => {
    const result$ = new Subject();
    const { terminal, requests, type } = chat([toolCall("remove"), "Changed course."], { execute: () => result$ });
    await type("go\r", "● remove");
    await type("not that\r", "↳ not that");
    result$.next("Done.");
    result$.complete();
    expect(await terminal.shows("Changed course.")).toContain("› not that");
    expect(requests[1].prompt).toBe("not that");
  });

  it("aborts on Ctrl-C, gives back what was queued, and leaves on a second one", async () => {
    const { terminal, requests, left, type } = chat([stall("So far")]);
    await type("go\r", "So far");
    await type("queued\r", "↳ queued");
    expect((await type(CTRL_C, "Aborted.")).at(-1)).toBe("› queued");
    expect(requests.map(({ aborted }) => aborted)).toEqual([true]);
    type(CTRL_C);
    await left;
    expect(await terminal.lines()).not.toContain("› queued");
  });

  it("stays after two Ctrl-C with another key between them", async () => {
    const { terminal, type } = chat([stall("So far")]);
    await type("go\r", "So far");
    await type(`${CTRL_C}x${CTRL_C}still here`, "› still here");
    expect(terminal.keyboard.isRaw).toBe(true);
  });

  it.each([
    ["Ctrl-D", ({ type }) => type(CTRL_D)],
    ["Ctrl-C when idle", ({ type }) => type(CTRL_C)],
    ["/exit", ({ type }) => type("/exit\r")],
    ["closing the session", ({ session }) => session.close()],
  ])("restores the terminal after %s", async (_, leave) => {
    const opened = chat([]);
    const { terminal } = opened;
    const modes = () => [
      terminal.keyboard.isRaw,
      terminal.emulator.modes.bracketedPasteMode,
      terminal.emulator.modes.wraparoundMode,
    ];
    await terminal.shows("›");
    expect(modes()).toEqual([true, true, true]);
    leave(opened);
    await opened.left;
    expect(await terminal.lines()).toEqual([]);
    expect(modes()).toEqual([false, false, true]);
    expect(terminal.keyboard.listenerCount("keypress")).toBe(0);
  });

  it.each([
    ["y", 1],
    ["No", 0],
    ["yes, but keep a copy", 0],
  ])("takes %j for an answer to an approval", async (reply, runs) => {
    const { terminal, execute, type } = chat([toolCall("remove", { path: "a" }), "Over."], { needsApproval: true });
    expect(await type("go\r", "Run remove?")).toContain('    "path": "a"');
    await type(`\r${reply}`, `› ${reply}`);
    expect(execute).not.toHaveBeenCalled();
    await type("\r", "Over.");
    expect(execute).toHaveBeenCalledTimes(runs);
    expect(await terminal.lines()).toContain(`${runs ? "✓" : "✗"} remove {"path":"a"}`);
  });

  it("asks about parallel calls one at a time", async () => {
    const calls = [toolCall("remove", { path: "first" }), toolCall("remove", { path: "second" })];
    const { execute, type } = chat([calls, "Over."], { needsApproval: true });
    expect((await type("go\r", "Run remove?")).join()).not.toContain("second");
    await type("n\r", '"path": "second"');
    await type("y\r", "Over.");
    expect(execute.mock.calls.map(([, args]) => args)).toEqual([{ path: "second" }]);
  });

  it("runs its commands, and sends a path as a prompt", async () => {
    const { requests, type } = chat(["A file."]);
    await type("/thinking lots\r", "Give one of");
    await type("/thinking high\r", "Thinking: high.");
    await type("/etc/hosts\r", "A file.");
    expect(requests).toMatchObject([{ prompt: "/etc/hosts", options: { reasoning: "high" } }]);
  });

  it("starts with the history of the session", async () => {
    const { session, left, type } = chat([toolCall("remove", { path: "a" }), "Earlier."]);
    await type("go\r", "Earlier.");
    type(CTRL_D);
    await left;
    const terminal = new FakeTerminal();
    const again = chatInTerminal(session, { input: terminal.keyboard, output: terminal });
    const lines = await terminal.shows("Earlier.");
    expect(lines.slice(0, 6)).toEqual(["› go", "", '✓ remove {"path":"a"}', "  Removed.", "", "Earlier."]);
    terminal.keyboard.end();
    await again;
  });

  it("refuses an output that is not a terminal", async () => {
    const { session } = chat([]);
    const options = { input: new FakeTerminal().keyboard, output: new Reader() };
    await expect(chatInTerminal(session, options)).rejects.toThrow("needs a terminal");
  });
});
