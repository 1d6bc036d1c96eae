import { getDefaultStreamFn, stream, textOf } from "rx-assistant";
import { failure } from "rx-assistant/testing";
import { call, response, result } from "../../support/history.js";
import { greeting, KEY, lawfulResult, serve } from "../../support/serving.js";

const api = "openai-completions";
const neverSent = jest.fn(() => Promise.reject(new Error("A request was sent.")));

beforeEach(() => {
  process.env.OPENAI_API_KEY = "made-up-openai-key";
  delete process.env.GROQ_API_KEY;
});

it("is the default provider", () => expect(getDefaultStreamFn()).toBe(stream));

it("names itself as the user agent, unless the caller names another", async () => {
  const server = await serve(api, ["one", "two"]);
  await server.call().result();
  await server.call({ headers: { "User-Agent": "mine" } }).result();
  expect(server.requests.map(({ headers }) => headers["user-agent"])).toEqual(["rx-assistant", "mine"]);
});

describe("a caller's mistake is an error value that names it", () => {
  const model = { id: "m", api, provider: "local", baseUrl: "http://127.0.0.1:1" };

  it.each([
    [{ ...model, api: "smoke-signals" }, greeting, {}, 'Unknown api "smoke-signals"'],
    [{ ...model, api: "constructor" }, greeting, {}, 'Unknown api "constructor"'],
    [undefined, greeting, {}, "model has no id"],
    [{ ...model, baseUrl: "localhost:8080" }, greeting, {}, "baseUrl must be a URL"],
    [{ ...model, baseUrl: undefined }, greeting, {}, "baseUrl must be a URL"],
    [model, "Hi", {}, "context.messages must be an array"],
    [model, { messages: [{ role: "tool", content: "" }] }, {}, 'context.messages[0] has the role "tool"'],
    [model, { messages: [{ role: "user" }] }, {}, "context.messages[0] needs content"],
    [model, { messages: [{ role: "assistant", content: "Hi" }] }, {}, "context.messages[0] needs content"],
    [model, { messages: [...greeting.messages, null] }, {}, 'context.messages[1] has the role "undefined"'],
    [model, { messages: [{ role: "user", content: [{ type: "image_url" }] }] }, {}, '"image_url" block'],
    [model, { messages: [{ role: "user", content: [{ type: "text" }] }] }, {}, "without text"],
    [model, { messages: [{ role: "user", content: [{ type: "image", url: "a.png" }] }] }, {}, "without base64 data"],
    [model, { ...greeting, tools: { add: {} } }, {}, "context.tools must be an array"],
    [model, { ...greeting, tools: [{ function: { name: "add" } }] }, {}, "each with a name"],
    [model, greeting, { headers: new Map([["x-name", "a"]]) }, "headers must be a plain object"],
    [model, greeting, { apiKey: async () => ({ token: "made-up" }) }, "apiKey must be a string"],
    [model, greeting, { headers: { "x-name": "a\r\nx-injected: b" } }, 'header "x-name"'],
    [model, greeting, { apiKey: "first half\nsecond half" }, 'header "authorization"'],
  ])("%#", async (given, context, options, words) => {
    expect(await lawfulResult(stream(given, context, { fetch: neverSent, ...options }))).toMatchObject({
      errorMessage: expect.stringContaining(words),
      failure: { kind: "invalid_request" },
    });
  });
});

describe("keys", () => {
  it.each([
    ["openai", "Bearer made-up-openai-key"],
    ["groq", undefined],
    ["other", undefined],
  ])("come from the variable of the provider %s, whatever the API", async (provider, authorization) => {
    const server = await serve(api, ["Hi"], { apiKey: undefined }, { provider });
    await server.call().result();
    expect(server.requests[0].headers.authorization).toBe(authorization);
  });

  it("are trimmed", async () => {
    const server = await serve(api, ["Hi"]);
    await server.call({ apiKey: `${KEY}\r\n` }).result();
    expect(server.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  it("are asked for by name: before a request to the vendor, or after another server's refusal", async () => {
    const hosted = { id: "m", api, provider: "groq", baseUrl: "https://api.groq.com/openai/v1" };
    const server = await serve(api, [failure("auth")], { apiKey: undefined }, { provider: "groq" });
    for (const answer of [stream(hosted, greeting, { fetch: neverSent }), server.call()]) {
      const { errorMessage, failure } = await answer.result();
      expect([failure.kind, errorMessage]).toEqual(["auth", expect.stringContaining("set GROQ_API_KEY")]);
    }
    expect(neverSent).not.toHaveBeenCalled();
  });

  it.each([
    ["in a header", { headers: { "x-gateway-token": "gateway/secret+1" } }, "gateway%2Fsecret%2B1", "[redacted]"],
    ["short", { apiKey: "test" }, "latest key: test.", "latest key: [redacted]."],
    ["where the message is cut", {}, `${"x".repeat(3980)}${KEY}`, "x[redacted]"],
  ])("are redacted when %s", async (_name, options, errorMessage, shown) => {
    const server = await serve(api, [failure("auth", { errorMessage })]);
    expect((await server.call(options).result()).errorMessage).toContain(shown);
  });
});

describe("the request", () => {
  it("keeps the query of baseUrl, and layers headers whatever their case", async () => {
    const server = await serve(api, ["Hi"]);
    const model = server.model(api, { baseUrl: `${server.url}/v1/?v=1`, headers: { "X-A": "model", "X-B": "model" } });
    await stream(model, greeting, {
      apiKey: KEY,
      headers: { "x-a": "call", "x-b": null, Authorization: "Own" },
    }).result();
    const [{ path, headers }] = server.requests;
    expect([path, headers["x-a"], headers["x-b"], headers.authorization]).toEqual([
      "/v1/chat/completions?v=1",
      "call",
      undefined,
      "Own",
    ]);
  });

  it("can be replaced by onPayload, and its response seen by onResponse", async () => {
    const server = await serve(api, ["Hi"]);
    const onResponse = jest.fn(async () => {});
    const message = await server.call({ onPayload: async (body) => ({ ...body, seed: 7 }), onResponse }).result();
    expect([textOf(message), server.requests[0].body.seed]).toEqual(["Hi", 7]);
    expect(onResponse.mock.calls[0][0]).toMatchObject({ status: 200, headers: { "content-type": expect.any(String) } });
  });

  it.each(["apiKey", "onPayload", "onResponse"])("fails as a value when %s rejects", async (hook) => {
    const server = await serve(api, ["Hi"]);
    const message = await lawfulResult(server.call({ [hook]: () => Promise.reject(new Error("No.")) }));
    expect(message).toMatchObject({ stopReason: "error", errorMessage: "No." });
  });

  it("holds the messages as they were at the call", async () => {
    const server = await serve(api, ["Hi"]);
    const messages = [...greeting.messages];
    const answer = server.call({}, { messages });
    messages.push({ role: "user", content: "later" });
    await answer.result();
    expect(server.requests[0].bodyText).not.toContain("later");
  });

  it("takes a tool result without content for an empty one", async () => {
    const server = await serve(api, ["Hi"]);
    const messages = [
      ...greeting.messages,
      response(server.model(api), [call("a")]),
      result("a", "", { content: undefined }),
    ];
    await server.call({}, { messages }).result();
    expect(server.requests[0].body.messages.at(-1)).toMatchObject({ role: "tool", content: "(no output)" });
  });

  it("folds system messages into the prompt and the tools", async () => {
    const server = await serve(api, ["Hi"]);
    const tool = (name) => ({ name, description: name, parameters: { type: "object" } });
    const messages = [
      { role: "system", content: "Base", sections: { a: "old", b: "gone" }, toolsAdded: [tool("x"), tool("y")] },
      ...greeting.messages,
      {
        role: "system",
        content: [{ type: "text", text: "More" }],
        sections: { a: "new", b: null },
        toolsRemoved: [{ name: "x" }],
      },
    ];
    await server.call({}, { messages }).result();
    expect(server.requests[0].body).toMatchObject({
      messages: [{ content: "Base\n\nMore\n\nnew" }, { role: "user" }],
      tools: [{ function: { name: "y" } }],
    });
  });
});
