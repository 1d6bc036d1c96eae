import { PassThrough } from "node:stream";
import fc from "fast-check";
import { NEVER, of, startWith } from "rxjs";
import { createFaux, rateLimit, stall, toolCall } from "rx-assistant/testing";
import { SESSION_COMMANDS } from "../../../adapters/rpc/commands.js";
import { RpcHandler } from "../../../adapters/rpc/RpcHandler.js";
import { serveRpc } from "../../../adapters/rpc/serveRpc.js";
import { createSession } from "../../../operators/createSession.js";
import { Reader } from "../../support/Reader.js";

const closers = [];
const tick = () => new Promise(setImmediate);

function serve(responses, options = {}) {
  const { model, streamFn, requests } = createFaux({
    responses,
    model: { contextWindow: 100_000, headers: { key: "secret" } },
  });
  const execute = jest.fn(() => "Removed.");
  const tools = [{ name: "remove", description: "", parameters: { type: "object" }, needsApproval: true, execute }];
  const newSession = () => createSession({ model, streamFn, tools, ...options });
  const findModel = async (provider, id) => (await tick(), { ...model, provider, id });
  const handler = new RpcHandler(newSession(), { newSession, findModel });
  const [input, output] = [new PassThrough(), new Reader()];
  const served = serveRpc(handler, { input, output });
  closers.push(() => handler.close().then(() => served));

  let lastId = 0;
  const send = (...commands) => input.write(commands.map((command) => `${JSON.stringify(command)}\n`).join(""));
  const until = async (matches, count = 1) => {
    while (output.records.filter(matches).length < count) await tick();
    return output.records.filter(matches)[count - 1];
  };
  const ask = (type, fields = {}) => {
    const id = `id${++lastId}`;
    send({ id, type, ...fields });
    return until((record) => record.id === id && record.type === "response");
  };
  const sees = (type, count = 1) => until((record) => record.type === type, count);
  return { handler, input, output, served, requests, execute, send, ask, sees };
}

afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

describe("serveRpc", () => {
  it("answers a prompt before the events of its run, and finishes the run after the input ends", async () => {
    const { input, output, served, handler } = serve([{ content: "Hello.", delayMs: 20 }]);
    input.end('{"id":7,"type":"prompt","message":"a\u2028b"}');
    await served;
    expect(output.records[0]).toEqual({
      id: 7,
      type: "response",
      command: "prompt",
      success: true,
      data: { disposition: "started" },
    });
    expect(output.records.at(-1).type).toBe("agent_settled");
    expect(handler.session.lastAssistantText()).toBe("Hello.");
    expect(handler.session.closed).toBe(true);
  });

  it.each([
    ["{oops", "parse", "not JSON"],
    ["null", "parse", '"type"'],
    ['{"type":1}', "parse", '"type"'],
    ['{"type":"constructor"}', "constructor", "Unknown command"],
    ['{"type":"prompt"}', "prompt", '"message"'],
    ['{"type":"prompt","message":"a","images":[1]}', "prompt", '"images"'],
    ['{"type":"prompt","message":"a","streamingBehavior":"x"}', "prompt", "steer, followUp"],
    ['{"type":"set_auto_retry","enabled":"no"}', "set_auto_retry", '"enabled"'],
    ['{"type":"set_thinking_level","level":"lots"}', "set_thinking_level", "minimal"],
    ['{"type":"approve","toolCallId":"x"}', "approve", "waiting"],
    ['{"type":"bash","command":"ls"}', "bash", "shell"],
  ])("refuses %s and goes on", async (line, command, why) => {
    const { input, output, ask } = serve([]);
    input.write(`\r\n${line}\r\n`);
    expect((await ask("get_state")).success).toBe(true);
    await tick();
    expect(output.records.filter(({ success }) => success === false)).toEqual([
      { type: "response", command, success: false, error: expect.stringContaining(why) },
    ]);
  });

  it("refuses a line that is not UTF-8 rather than garble it, and takes one with a BOM", async () => {
    const { input, output, ask } = serve([]);
    input.write(Buffer.from('{"type":"set_session_name","name":"café"}\n', "latin1"));
    input.write('\ufeff{"type":"set_session_name","name":"thé"}\n');
    expect((await ask("get_state")).data.sessionName).toBe("thé");
    expect(output.records[0]).toMatchObject({ command: "parse", success: false, error: "The line is not UTF-8." });
  });

  it("survives a line over the limit, and an id nested too deeply to write back", async () => {
    const { input, output, ask } = serve([]);
    const mebibyte = Buffer.alloc(2 ** 20, "x");
    for (let n = 0; n <= 64; n++) input.write(mebibyte);
    input.write(`\n{"type":"abort","id":${"[".repeat(100_000)}${"]".repeat(100_000)}}\n`);
    await ask("abort");
    expect(output.records.map(({ success, error }) => error ?? success)).toEqual([
      expect.stringContaining("64 MiB"),
      true,
      true,
    ]);
  });

  it("gives one response to any command with any fields", async () => {
    const { handler } = serve(() => "Fine.");
    const type = fc.constantFrom(
      "prompt",
      "steer",
      "follow_up",
      "set_model",
      "new_session",
      ...Object.keys(SESSION_COMMANDS),
    );
    const key = fc.constantFrom(
      "id",
      "message",
      "images",
      "level",
      "mode",
      "name",
      "enabled",
      "command",
      "provider",
      "modelId",
    );
    await fc.assert(
      fc.asyncProperty(type, fc.dictionary(key, fc.jsonValue()), async (type, fields) => {
        const respond = jest.fn();
        await handler.handle({ ...fields, type }, respond);
        expect(respond.mock.calls).toEqual([[expect.objectContaining({ type: "response", command: type })]]);
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  it("queues during a run only when told how, and clears and aborts", async () => {
    const { ask, requests } = serve([stall("So far")]);
    await ask("prompt", { message: "Go" });
    expect((await ask("prompt", { message: "Lost?" })).error).toContain("streamingBehavior");
    expect((await ask("prompt", { message: "a", streamingBehavior: "steer" })).data).toEqual({ disposition: "queued" });
    await ask("steer", { message: "b" });
    await ask("follow_up", { message: "c" });
    expect((await ask("get_state")).data).toMatchObject({ isStreaming: true, pendingMessageCount: 3 });
    expect((await ask("clear_queue")).data).toEqual({ steering: ["a", "b"], followUp: ["c"] });
    await ask("abort");
    expect((await ask("get_state")).data.isStreaming).toBe(false);
    expect(requests.map(({ aborted }) => aborted)).toEqual([true]);
  });

  it("keeps the order of commands that were sent together, and never shows a model's headers", async () => {
    const { send, sees, ask, output } = serve(["One.", "Two."]);
    send({ type: "prompt", message: "Old" }, { type: "set_auto_retry", enabled: false }, { type: "new_session" });
    send({ type: "set_model", provider: "p", modelId: "next" }, { type: "prompt", message: "New" });
    await sees("agent_settled", 2);
    expect((await ask("get_messages")).data.messages).toMatchObject([{ role: "user" }, { model: "next" }]);
    expect((await ask("get_state")).data).toMatchObject({ autoRetryEnabled: false, model: { id: "next" } });
    expect(output.text).not.toContain("secret");
  });

  it("stops a wait for a retry, and a shell command", async () => {
    const shell = (command) => (command === "hang" ? NEVER.pipe(startWith("so far")) : of({ exitCode: 0 }));
    const { ask, sees } = serve([rateLimit(60_000)], { shell });
    await ask("prompt", { message: "Go" });
    await sees("auto_retry_start");
    await ask("abort_retry");
    await sees("agent_settled");
    const result = ask("bash", { command: "hang" });
    expect(await sees("bash_execution_update")).toMatchObject({ id: "id3", delta: "so far" });
    await ask("abort_bash");
    expect((await result).data).toMatchObject({ output: "so far", cancelled: true });
  });

  it.each([
    [{ confirmed: true }, 1],
    [{ confirmed: false }, 0],
    [{ confirmed: "true" }, 0],
    [{ cancelled: true }, 0],
  ])("takes %j for an answer to an approval", async (reply, runs) => {
    const { ask, send, sees, execute } = serve([toolCall("remove", { path: "a" }), "Over."]);
    await ask("prompt", { message: "Go" });
    const request = await sees("extension_ui_request");
    expect(request).toMatchObject({ method: "confirm", title: "Run remove?", message: '{\n  "path": "a"\n}' });
    send({ type: "extension_ui_response", id: request.id, ...reply });
    await sees("agent_settled");
    expect(execute).toHaveBeenCalledTimes(runs);
  });

  it("does not let a repeated answer approve a later call with the same id, and denies once the input ends", async () => {
    const { ask, send, sees, execute, input, served } = serve([
      toolCall("remove", {}, "same"),
      toolCall("remove", {}, "same"),
      "Over.",
    ]);
    await ask("prompt", { message: "Go" });
    const yes = { type: "extension_ui_response", id: (await sees("extension_ui_request")).id, confirmed: true };
    send(yes);
    await sees("extension_ui_request", 2);
    send(yes);
    input.end();
    await served;
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it("cancels the request and closes the session when the reader leaves", async () => {
    const { ask, output, served, requests, handler } = serve([stall("So far")]);
    await ask("prompt", { message: "Go" });
    output.destroy();
    await served;
    expect([requests[0].aborted, handler.session.closed]).toEqual([true, true]);
  });

  it("stops taking commands from a client that reads nothing", async () => {
    const { output, send, handler, ask } = serve([]);
    const handle = jest.spyOn(handler, "handle");
    output.stall();
    for (let batch = 0; batch < 50; batch++) {
      send(...Array(100).fill({ type: "get_state" }));
      await tick();
    }
    expect(handle.mock.calls.length).toBeLessThan(2000);
    output.resume();
    await ask("get_state");
    expect(output.records).toHaveLength(5001);
  });
});
