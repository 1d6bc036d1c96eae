import { image, responses, resultOf, tool, user } from "../openai/exchange.js";
import { call, message, reasoning, search } from "./events.js";

const { bodyOf, exchange, read } = responses;

/** What is sent back of an output that `model` gave, on a request to `target`. */
async function sentBack(output, model = {}, target = model) {
  const reply = await read({ output }, { model });
  const { input } = await bodyOf({ model: target, messages: [user("Hi"), reply, user("Go on")] });
  return input.slice(1, -1).filter(({ type }) => type !== "function_call_output");
}
const withoutId = ({ id, ...item }) => item;
const said = (content) => ({ type: "message", role: "assistant", content });

describe("a Responses request", () => {
  it("stores nothing, and carries every option", async () => {
    const schema = { type: "object", properties: {}, additionalProperties: false };
    const { url, body } = await exchange([], {
      model: { provider: "openai", reasoning: true },
      systemPrompt: "Be brief",
      tools: [tool("f")],
      toolChoice: { type: "tool", name: "f" },
      maxTokens: 5,
      temperature: 1,
      reasoning: "low",
      responseFormat: schema,
      sessionId: "s",
      cacheRetention: "long",
    });
    expect(url).toBe("http://127.0.0.1:1/v1/responses");
    expect(body).toEqual({
      model: "m",
      input: [{ role: "developer", content: "Be brief" }, user([{ type: "input_text", text: "Hi" }])],
      stream: true,
      store: false,
      max_output_tokens: 16,
      temperature: 1,
      tools: [{ type: "function", ...tool("f"), strict: false }],
      tool_choice: { type: "function", name: "f" },
      text: { format: { type: "json_schema", name: "response", schema, strict: true } },
      reasoning: { effort: "low", summary: "auto" },
      include: ["reasoning.encrypted_content"],
      prompt_cache_key: "s",
      prompt_cache_retention: "24h",
    });
  });

  it.each([
    [{ id: "gpt-5" }, true],
    [{ id: "gpt-4o" }, false],
    [{ reasoning: false }, false],
    [{ provider: "groq" }, false],
  ])("asks for encrypted reasoning from %j: %s", async (model, isAsked) => {
    expect("include" in (await bodyOf({ model }))).toBe(isAsked);
  });

  it("gives llama.cpp a response format in the field that it reads", async () => {
    const body = await bodyOf({ model: { provider: "llama.cpp" }, responseFormat: { type: "object" } });
    expect(body.response_format).toMatchObject({ type: "json_schema", json_schema: { schema: { type: "object" } } });
  });

  it("refuses to force a tool that is not on offer", async () => {
    const { errorMessage } = await read([], { tools: [tool("f")], toolChoice: { type: "tool", name: "g" } });
    expect(errorMessage).toBe('toolChoice names "g", which is not among the tools.');
  });

  it("turns reasoning off without asking for a summary", async () => {
    const body = await bodyOf({ model: { provider: "openai", reasoning: true }, reasoning: "off" });
    expect(body.reasoning).toEqual({ effort: "none" });
  });

  it("puts images in a tool's output, and answers a program's call to that program", async () => {
    const caller = { type: "program", caller_id: "p" };
    const reply = await read({ output: [{ ...call(0), caller }, call(1)] });
    const results = [resultOf(reply.content[0], [image]), resultOf(reply.content[1], "Done")];
    const { input } = await bodyOf({ messages: [user([image]), reply, ...results] });
    const part = { type: "input_image", image_url: "data:image/png;base64,AAAA", detail: "auto" };
    expect(input[0]).toEqual(user([part]));
    expect(input.slice(3)).toEqual([
      { type: "function_call_output", call_id: "call_0", output: [part], caller },
      { type: "function_call_output", call_id: "call_1", output: "Done" },
    ]);
  });
});

describe("sending output items back", () => {
  const output = [
    reasoning("A", "B"),
    search,
    { ...message("C", "D"), status: "completed", phase: "commentary" },
    call(0, "{}"),
  ];

  it("returns them as they came to the same model", async () => {
    expect(await sentBack(output)).toEqual(output);
  });

  it("gives another model only the text and calls, without ids", async () => {
    expect(await sentBack(output, {}, { id: "other" })).toEqual([said("C"), said("D"), withoutId(call(0, "{}"))]);
  });

  it("leaves out reasoning that nothing followed", async () => {
    expect(await sentBack([message("A"), reasoning("Hm")])).toEqual([said("A")]);
  });

  it("leaves out reasoning that the server could not restore, and the id of what followed it", async () => {
    const bare = { ...reasoning("Hm"), encrypted_content: null };
    expect(await sentBack([bare, call(0, "{}")])).toEqual([withoutId(call(0, "{}"))]);
  });

  it("returns raw reasoning in its content", async () => {
    const raw = { type: "reasoning", id: "rs_1", summary: [], content: [{ type: "reasoning_text", text: "Hm" }] };
    expect((await sentBack([{ ...raw, status: null, encrypted_content: "" }, message("A")]))[0]).toEqual(raw);
  });

  it("leaves out a request to the client that has no answer, with its reasoning", async () => {
    const shell = { type: "shell_call", id: "sh_1", call_id: "c" };
    const ran = { type: "shell_call_output", id: "sho_1", call_id: "c" };
    expect(await sentBack([reasoning(), shell])).toEqual([]);
    expect(await sentBack([reasoning(), shell, ran])).toEqual([reasoning(), shell, ran]);
  });

  it("returns a custom call that xAI ran itself", async () => {
    const custom = { type: "custom_tool_call", id: "ctc_1", call_id: "c", name: "x_search", input: "" };
    expect(await sentBack([custom], { provider: "xai" })).toEqual([custom]);
  });

  it("reads the item id that Pi keeps in a call's id", async () => {
    const reply = await read({ output: [reasoning(), call(0)] });
    const piCall = { type: "toolCall", id: "call_9|fc_9", name: "f", arguments: {} };
    const messages = [user("Hi"), { ...reply, content: [reply.content[0], piCall] }, resultOf(piCall, "Done")];
    expect((await bodyOf({ messages })).input.slice(2)).toMatchObject([
      { id: "fc_9", call_id: "call_9" },
      { call_id: "call_9", output: "Done" },
    ]);
  });
});
