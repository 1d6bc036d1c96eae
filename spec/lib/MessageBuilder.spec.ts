import { eventsOf, model } from "../support/building.js";

const finalOf = (write, onModel) => {
  const last = eventsOf(write, onModel).at(-1);
  return last.message ?? last.error;
};
const callOf = (text, reason = "toolUse") =>
  finalOf((builder) => {
    builder.append(builder.startToolCall({ id: "a", name: "f" }), text);
    builder.done(reason);
  }).content[0];

describe("MessageBuilder", () => {
  it("interleaves blocks by contentIndex, and closes those left open", () => {
    const events = eventsOf((builder) => {
      const [text, call] = [builder.startText(), builder.startToolCall({ id: "a", name: "f" })];
      builder.append(call, '{"n":');
      builder.append(text, "hi");
      builder.append(call, "1}");
      builder.done("stop");
    });
    expect(events.map(({ type, contentIndex }) => `${type}${contentIndex ?? ""}`).join(" ")).toBe(
      "start text_start0 toolcall_start1 toolcall_delta1 text_delta0 toolcall_delta1 text_end0 toolcall_end1 done",
    );
    expect(events.at(-1)).toMatchObject({
      reason: "toolUse",
      message: { content: [{ text: "hi" }, { arguments: { n: 1 } }] },
    });
  });

  it("holds half of a surrogate pair until the rest comes, or the block ends", () => {
    const events = eventsOf((builder) => {
      const block = builder.startText();
      for (const delta of ["a\ud83c", "", "\udf89", "\ud83c"]) builder.append(block, delta);
      builder.done("stop");
    });
    expect(events.flatMap(({ delta }) => delta ?? [])).toEqual(["a", "🎉", "\ud83c"]);
  });

  it("gives calls with missing or repeated ids distinct ones", () => {
    const { content } = finalOf((builder) => {
      for (const id of ["a", "a", "", undefined]) builder.startToolCall({ id, name: "f" });
      builder.done("toolUse");
    });
    expect(content[0].id).toBe("a");
    expect(new Set(content.map(({ id }) => id).filter(Boolean)).size).toBe(4);
  });

  it.each(["", "  ", "null", "{}"])("reads the arguments %j as none", (text) => {
    expect(callOf(text)).toEqual({ type: "toolCall", id: "a", name: "f", arguments: {} });
  });

  it.each([
    ['{"path":"a', "toolUse", { path: "a" }],
    ['{"a":1} x', "toolUse", { a: 1 }],
    ["[1]", "toolUse", {}],
    ["", "length", {}],
    [`{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, "toolUse", {}],
  ])("marks broken arguments, keeps their text and salvages what it can (%#)", (text, reason, salvaged) => {
    expect(JSON.parse(JSON.stringify(callOf(text, reason)))).toMatchObject({
      arguments: salvaged,
      argumentsText: text,
      argumentsError: expect.any(String),
    });
  });

  it.each(['{"__proto__":{"admin":true}}', '{"__proto__":{"admin":true},"cut'])(
    "changes no prototype for %s",
    (text) => {
      const { arguments: args } = callOf(text);
      expect(Object.getPrototypeOf(args)).toBe(Object.prototype);
      expect(args.admin).toBeUndefined();
    },
  );

  it("marks a call that a failure interrupted, even if its text parses", () => {
    const { content } = finalOf((builder) => {
      builder.append(builder.startToolCall({ id: "a", name: "f" }), "{}");
      builder.fail(new Error("reset"));
    });
    expect(content[0].argumentsError).toMatch(/ended before/);
  });

  it("judges a provider's closing statement of the arguments in place of the deltas", () => {
    const { content } = finalOf((builder) => {
      builder.append(builder.startToolCall({ id: "a", name: "f" }), '{"a":');
      builder.endBlock(0, '{"a":1}');
      builder.done("toolUse");
    });
    expect(content).toEqual([{ type: "toolCall", id: "a", name: "f", arguments: { a: 1 } }]);
  });

  it("emits nothing after the end", () => {
    const events = eventsOf((builder) => {
      builder.fail(new Error("first"));
      builder.append(builder.startText(), "late");
      builder.done("stop");
    });
    expect(events.map(({ type }) => type)).toEqual(["error"]);
  });

  describe("usage", () => {
    const prices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
    const usageOf = (cost, ...reports) =>
      finalOf(
        (builder) => {
          reports.forEach((tokens) => builder.setUsage(tokens));
          builder.done("stop");
        },
        { ...model, cost },
      ).usage;

    it("merges reports, ignoring what is not a count", () => {
      const usage = usageOf(undefined, { input: 5, output: 1 }, { output: 7, input: null, cacheRead: NaN });
      expect(usage).toMatchObject({ input: 5, output: 7, cacheRead: 0, totalTokens: 12, cost: { total: 0 } });
    });

    it("prices each kind of token, and hour-long cache writes at twice the input price", () => {
      const usage = usageOf(prices, { input: 1e6, output: 2e6, cacheRead: 1e7, cacheWrite: 3e6, cacheWrite1h: 1e6 });
      expect(usage.cost).toEqual({ input: 3, output: 30, cacheRead: 3, cacheWrite: 13.5, total: 49.5 });
    });

    it("prices the whole request at the tier that its prompt reaches", () => {
      const tiered = { ...prices, tiers: [{ ...prices, output: 20, inputTokensAbove: 200_000 }] };
      expect(usageOf(tiered, { input: 200_000, output: 1e6 }).cost.output).toBe(15);
      expect(usageOf(tiered, { input: 200_000, cacheRead: 1, output: 1e6 }).cost.output).toBe(20);
    });
  });
});
