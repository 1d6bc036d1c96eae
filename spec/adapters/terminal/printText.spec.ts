import { EMPTY } from "rxjs";
import { createFaux, cutAfter, thinking, toolCall } from "rx-assistant/testing";
import { printText } from "../../../adapters/terminal/printText.js";
import { agentLoop } from "../../../operators/agentLoop.js";
import { FakeTerminal } from "../../support/FakeTerminal.js";
import { Reader } from "../../support/Reader.js";

const tools = [{ name: "look", description: "", parameters: { type: "object" }, execute: () => "Seen." }];
const run = (responses, options?) =>
  agentLoop("Go", { messages: [], tools }, { ...createFaux({ responses }), ...options });

describe("printText", () => {
  it("gives a pipe the text of the last answer and a newline, and nothing else", async () => {
    const output = new Reader();
    const outcome = await printText(
      run([
        ["First.", toolCall("look")],
        [thinking("Hm."), " a\r\n\x1b[1m"],
      ]),
      { output },
    );
    expect(output.text).toBe(" a\r\n\x1b[1m\n");
    expect(outcome.errorMessage).toBeUndefined();
  });

  it.each(["", "Ended.\n"])("adds nothing to %j", async (text) => {
    const output = new Reader();
    await printText(run([text]), { output });
    expect(output.text).toBe(text);
  });

  it("gives a terminal harmless text and a final newline, from layer 1 too", async () => {
    const output = new FakeTerminal();
    const { model, streamFn } = createFaux({ responses: ["a\x1b[2J"] });
    await printText(streamFn(model, { messages: [] }), { output });
    expect(output.written).toBe("a␛[2J\n");
  });

  it.each([
    ["a failure", () => run([{ ...cutAfter(1, "Half an answer"), errorMessage: "Cut." }]), "Cut."],
    ["the limit on turns", () => run([["Wait.", toolCall("look")]], { maxTurns: 1 }), "limit on turns"],
    ["no events", () => EMPTY, "without an answer"],
  ])("writes nothing after %s, and says why", async (_, source, why) => {
    const output = new Reader();
    expect((await printText(source(), { output })).errorMessage).toContain(why);
    expect(output.text).toBe("");
  });
});
