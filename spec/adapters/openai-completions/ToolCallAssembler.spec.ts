import fc from "fast-check";
import { callsOf, completions, tool } from "../openai/exchange.js";
import { delta, finish, fragment } from "./chunks.js";

const read = (fragments, setup) => completions.read([...fragments.map(fragment), finish("tool_calls")], setup);

const INDEXES = { right: (i) => i, shifted: (i) => i + 1, zero: () => 0, missing: () => undefined };
const IDS = { right: (i) => `id${i}`, same: () => "id", empty: () => "", missing: () => undefined };

const anyCall = fc.oneof(
  fc.tuple(
    fc.constantFrom("f", "g"),
    fc.record({ a: fc.constantFrom(1, "}{", '"}{', "\\", "{}", " ", [{}, {}], "🎉") }),
  ),
  fc.constant(["ping", {}]),
);
const anyServer = fc.record({
  index: fc.constantFrom(...Object.keys(INDEXES)),
  id: fc.constantFrom(...Object.keys(IDS)),
  repeatsId: fc.boolean(),
  repeatsName: fc.boolean(),
  hasBareHead: fc.boolean(),
  interleaves: fc.boolean(),
  size: fc.constantFrom(1, 3, 100),
});

function fragmentsOf(calls, server) {
  const lists = calls.map(([name, args], i) => {
    const pieces = name === "ping" ? [""] : JSON.stringify(args).match(new RegExp(`.{1,${server.size}}`, "g"));
    return (server.hasBareHead ? ["", ...pieces] : pieces).map((text, n) => ({
      index: INDEXES[server.index](i),
      id: n === 0 || server.repeatsId ? IDS[server.id](i) : undefined,
      name: n === 0 || server.repeatsName ? name : undefined,
      text,
    }));
  });
  const canBeToldApart = /right|shifted/.test(server.index) || (server.id === "right" && server.repeatsId);
  if (!server.interleaves || !canBeToldApart) return lists.flat();
  return Array.from({ length: 30 }, (_, n) => lists.flatMap((list) => list[n] ?? [])).flat();
}

describe("sorting fragments into tool calls", () => {
  it("keeps calls apart, with distinct ids, however a server labels them", async () => {
    const anyCalls = fc
      .array(anyCall, { minLength: 1, maxLength: 4 })
      .filter((calls) => calls.filter(([name]) => name === "ping").length < 2);
    const property = fc.asyncProperty(anyCalls, anyServer, async (calls, server) => {
      const message = await read(fragmentsOf(calls, server));
      expect(callsOf(message)).toEqual(calls);
      expect(message.content.filter((call) => call.argumentsError)).toEqual([]);
      const ids = message.content.map(({ id }) => id);
      expect(new Set(ids.filter(Boolean)).size).toBe(calls.length);
      if (server.id === "right") expect(ids).toEqual(calls.map((_, i) => `id${i}`));
    });
    await fc.assert(property, { seed: 1, numRuns: 600 });
  });

  const head = { index: 0, id: "a", name: "get_time" };
  const start = { index: 0, text: '{"a"' };
  const end = { index: 0, text: ":1}" };

  it.each([
    [
      "a late name",
      [
        { ...start, id: "a" },
        { ...end, name: "get_time" },
      ],
    ],
    [
      "a late id",
      [
        { ...start, name: "get_time" },
        { ...end, id: "a" },
      ],
    ],
    ["a name in pieces", [{ ...head, name: "get_" }, { index: 0, name: "time" }, start, end]],
    ["a new id on every fragment", [head, { ...start, id: "b" }, { ...end, id: "c" }, { index: 0, id: "d" }]],
    ["arguments under another index", [head, { index: 1, text: "" }, { ...start, index: 1 }, { ...end, index: 1 }]],
    ["the head repeated at the end", [head, start, end, head]],
    ["the whole call repeated at the end", [head, start, end, { ...head, text: '{"a":1}' }]],
    ["{} before the arguments", [{ ...head, text: "{}" }, start, end]],
    ["{} after the arguments", [head, start, end, { index: 0, text: "{}" }]],
    ["whole arguments sent twice", [head, { index: 0, text: '{"a":1}' }, { index: 0, text: '{"a":1}' }]],
    ["an empty entry", [head, start, end, { index: 1, id: "", name: "", text: "" }]],
  ])("makes one call despite %s", async (_name, fragments) => {
    const { content } = await read(fragments, { tools: [tool("get_time")] });
    expect(content).toEqual([{ type: "toolCall", id: "a", name: "get_time", arguments: { a: 1 } }]);
  });

  it.each([
    [["{}", "]"], "{}]"],
    [['{"a":1}', '{"a":2}'], '{"a":1}{"a":2}'],
  ])("does not make runnable arguments of %j", async (pieces, argumentsText) => {
    const { content } = await read([head, ...pieces.map((text) => ({ index: 0, text }))]);
    expect(content).toMatchObject([{ argumentsError: expect.any(String), argumentsText }]);
  });

  it.each([
    [
      "side by side",
      [
        ['{"a"', '{"b"'],
        [":1}", ":2}"],
      ],
    ],
    ["one after the other", [['{"a"'], [":1}"], ['{"b":2}']]],
  ])("goes by order for calls announced together, whose bare arguments come %s", async (_name, deltas) => {
    const heads = ["f", "g"].map((name) => ({ id: name, function: { name, arguments: "" } }));
    const lists = [heads, ...deltas.map((pieces) => pieces.map((text) => ({ function: { arguments: text } })))];
    const message = await completions.read([...lists.map((tool_calls) => delta({ tool_calls })), finish()]);
    expect(callsOf(message)).toEqual([
      ["f", { a: 1 }],
      ["g", { b: 2 }],
    ]);
  });
});
