import fc from "fast-check";
import { applyCompaction, compactHistory, memoryStore, ofType, textOf } from "rx-assistant/operators";
import { createFaux, failure, overflow, rateLimit, stall, toolCall } from "rx-assistant/testing";
import { firstValueFrom } from "rxjs";
import { findCut } from "../../../operators/compaction/findCut.js";
import { inVirtualTime, isSummaryRequest, lines, openSession, tool } from "../../support/sessions.js";

const user = (content) => ({ role: "user", content });
const assistant = (...content) => ({ role: "assistant", content, stopReason: "stop" });
const result = (text) => ({ role: "toolResult", toolName: "t", content: [{ type: "text", text }] });
const call = { type: "toolCall", id: "c", name: "t", arguments: {} };
const long = (word) => `${word} `.repeat(50).trim();

const compact = (messages, config) =>
  firstValueFrom(compactHistory({ messages }, config).pipe(ofType("compaction_end")));

describe("findCut", () => {
  it("never parts a call from its results, and never summarises a last prompt", () => {
    const text = fc.string({ minLength: 1, size: "medium" });
    const turn = fc.oneof(
      text.map((content) => [user(content)]),
      fc
        .array(text, { minLength: 1, maxLength: 3 })
        .map((texts) => [assistant(...texts.map(() => call)), ...texts.map(result)]),
    );
    const property = fc.property(fc.array(turn), fc.nat(200), fc.nat(200), (turns, keepTokens, lastResultsTokens) => {
      const messages = turns.flat();
      const cut = findCut(messages, { keepTokens, lastResultsTokens });
      expect(messages[cut]?.role).not.toBe("toolResult");
      if (messages.at(-1)?.role === "user") expect(cut).toBeLessThan(messages.length);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("applyCompaction", () => {
  it("keeps the system messages of Pi 1.x", () => {
    const system = { role: "system", content: "Be brief." };
    const compacted = applyCompaction([system, user("a"), user("b")], { summary: "Summary", summarizedMessages: 2 });
    expect(compacted).toEqual([system, user(expect.stringContaining("Summary")), user("b")]);
  });
});

describe("compactHistory", () => {
  const history = Array.from({ length: 40 }, (_, index) => user(long(`fact${index}`)));

  it("summarises the older part as plain text, once for all its subscribers", async () => {
    const faux = createFaux({ responses: ["Summary"] });
    const config = { ...faux, instructions: "Keep the dates.", toolChoice: "required", apiKey: "k" };
    const compaction$ = compactHistory({ messages: history, tools: [tool("t")] }, config).pipe(
      ofType("compaction_end"),
    );
    const [{ result }] = await Promise.all([firstValueFrom(compaction$), firstValueFrom(compaction$)]);

    const [{ prompt, context, options }, ...others] = faux.requests;
    expect(others).toEqual([]);
    expect(prompt).toMatch(/fact0 [^]*fact30 [^]*Keep the dates.$/);
    expect(prompt).not.toContain("fact31");
    expect([context.tools, options.toolChoice, options.apiKey]).toEqual([undefined, undefined, "k"]);
    expect(applyCompaction(history, result)).toEqual([user(expect.stringContaining("Summary")), ...history.slice(31)]);
    expect(result.estimatedTokensAfter).toBeLessThan(result.tokensBefore / 3);
  });

  it("reads every part of a history through a window that is smaller than the model says", async () => {
    const read = [];
    const responses = ({ prompt }) => {
      if (prompt.length > 2500) return overflow();
      if (read.length > 0) expect(prompt).toContain(`Summary ${read.length}`);
      return `Summary ${read.push(/<conversation>\n([^]*)<\/conversation>/.exec(prompt)[1])}`;
    };
    const { result } = await compact(history, createFaux({ responses, model: { contextWindow: 100_000 } }));
    expect(result.summary).toBe(`Summary ${read.length}`);
    expect(read.join("")).toBe(
      history
        .slice(0, 31)
        .map(({ content }) => `[User]\n${content}\n\n`)
        .join(""),
    );
  });

  it("takes a summary that a full window cut short for an overflow", async () => {
    const responses = [{ content: "The", stopReason: "length" }, "First half", "Both halves"];
    expect((await compact(history, createFaux({ responses }))).result.summary).toBe("Both halves");
  });

  it("says when the model ran out of tokens for the summary", async () => {
    const responses = [{ content: "Long", stopReason: "length", usage: { output: 8192 } }];
    expect((await compact(history, createFaux({ responses }))).result.truncated).toBe(true);
  });

  it("shows the summariser only what the model would see", async () => {
    const faux = createFaux({ responses: ["Summary"] });
    await compact([user("pin 1234"), { role: "note", text: "Remember" }, user("a"), user(long("b"))], {
      ...faux,
      transformContext: (messages) => messages.filter(({ content }) => !content?.includes("pin")),
      convertToLlm: (messages) => messages.map((message) => (message.role === "note" ? user(message.text) : message)),
    });
    expect(faux.requests[0].prompt).toContain("Remember");
    expect(faux.requests[0].prompt).not.toContain("1234");
  });

  it.each([
    ["an empty summary", history, () => " ", "empty summary"],
    ["a refusal", history, () => failure("auth", { errorMessage: "Bad key" }), "Bad key"],
    ["a window that holds nothing", history, overflow, "Compaction failed"],
    ["a history of one message", [user("a")], () => "Summary", "nothing to summarise"],
  ])("gives an error value for %s", async (_name, messages, responses, text) => {
    const { usage, ...end } = await compact(messages, createFaux({ responses }));
    expect(end).toEqual({
      type: "compaction_end",
      reason: "manual",
      aborted: false,
      willRetry: false,
      errorMessage: expect.stringContaining(text),
    });
  });

  it("cancels its request when unsubscribed", () => {
    const faux = createFaux({ responses: [stall()] });
    compactHistory({ messages: history }, faux).subscribe().unsubscribe();
    expect(faux.requests[0].aborted).toBe(true);
  });
});

describe("a session's compaction", () => {
  const withPast = (responses, options) => {
    const opened = openSession([long("one"), long("two"), ...responses], options);
    opened.session.prompt("a");
    opened.session.prompt("b");
    return opened;
  };

  it("changes what the model gets, keeps what the user sees, and lasts through a resume", async () => {
    const store = memoryStore();
    const { session, requests } = withPast(["Summary", "Three"], { store });
    const { result } = await session.compact();
    expect(result.firstKeptEntryId).toBe(session.entries[3].id);
    await session.prompt("c");
    expect(lines(requests[3].context.messages)).toEqual([
      expect.stringMatching(/^user: .*Summary$/s),
      `assistant: ${long("two")}`,
      "user: c",
    ]);
    expect(session.state.messages).toHaveLength(7);
    const resumed = openSession([], { store }).session;
    expect(resumed.messages).toEqual(session.messages);
    expect(lines(resumed.state.messages)).toEqual(lines(session.state.messages));
  });

  it.each([
    ["fails", failure("auth")],
    ["is aborted", stall("Half a summ")],
  ])("changes nothing when it %s", async (_name, response) => {
    const { session } = withPast([response]);
    const { entries, state } = session;
    const end = session.compact();
    session.abort();
    expect((await end).result).toBeUndefined();
    expect(session.entries).toEqual(entries);
    expect(session.state.messages).toBe(state.messages);
    expect(session.state.status).toBe("idle");
  });

  it("counts the tokens of one that fails, also after resuming", async () => {
    const { session } = withPast([{ content: " ", usage: { input: 700, output: 1 } }]);
    const { messages, state } = session;
    expect(await session.compact()).toMatchObject({
      errorMessage: expect.stringContaining("empty"),
      usage: { totalTokens: 701 },
    });
    expect(session.messages).toEqual(messages);
    const resumed = openSession([], { store: memoryStore(session.entries) }).session;
    for (const { usage } of [session.state, session.stats(), resumed.state]) {
      expect(usage.totalTokens).toBe(state.usage.totalTokens + 701);
    }
  });

  it("waits for the run in progress, and makes a prompt wait in turn", () => {
    inVirtualTime(({ flush }) => {
      const { session, requests } = openSession(() => ({ content: long("x"), delayMs: 5 }));
      session.prompt("a");
      session.compact();
      session.events$.pipe(ofType("compaction_start")).subscribe(() => session.prompt("b"));
      flush();
      expect(requests.map((request) => [request.time, isSummaryRequest(request)])).toEqual([
        [0, false],
        [5, true],
        [10, false],
      ]);
    });
  });

  it("keeps a long tool loop within the window, in one run", async () => {
    let turns = 0;
    const respond = (request) => (isSummaryRequest(request) ? "Summary" : ++turns <= 60 ? toolCall("read") : "Done");
    const tools = [tool("read", () => "x".repeat(800))];
    const { session, seen, requests } = openSession(respond, { tools, faux: { model: { contextWindow: 2000 } } });
    expect(textOf(await session.prompt("go"))).toBe("Done");
    expect(seen("agent_start")).toHaveLength(1);
    expect(seen("compaction_end").length).toBeGreaterThan(5);
    expect(seen("compaction_end").length).toBeLessThan(15);
    for (const { context } of requests) expect(context.messages.map(textOf).join("").length / 4).toBeLessThan(1600);
    expect(lines(session.messages).slice(1, -1)).toEqual(lines(requests.at(-1).context.messages).slice(1));
  });

  it("is not set off again by the usage of a message that it kept", async () => {
    const full = { content: "Full", usage: { input: 990 } };
    const { session, seen } = withPast([full, "Summary", "ok"], { faux: { model: { contextWindow: 1000 } } });
    await session.prompt("c");
    await session.compact();
    expect(textOf(await session.prompt("d"))).toBe("ok");
    expect(seen("compaction_start")).toHaveLength(1);
  });

  it("lets the run go on when a threshold compaction fails, and does not try at every turn", async () => {
    const respond = (request) =>
      isSummaryRequest(request)
        ? failure("auth")
        : { content: request.index < 5 ? toolCall("t") : "Done", usage: { input: 990 } };
    const { session, seen } = openSession(respond, { tools: [tool("t")], faux: { model: { contextWindow: 1000 } } });
    expect(textOf(await session.prompt("go"))).toBe("Done");
    expect(seen("compaction_start")).toHaveLength(1);
  });

  it("recovers from an overflow, which then leaves no trace in the history", async () => {
    const { session } = withPast([overflow(), "Summary", "Three"]);
    expect(textOf(await session.prompt("c"))).toBe("Three");
    expect(lines(session.messages)).toEqual(["compactionSummary: Summary", "user: c", "assistant: Three"]);
    expect(lines(session.state.messages).slice(4)).toEqual([
      "user: c",
      "compactionSummary: Summary",
      "assistant: Three",
    ]);
  });

  it("recovers once, and then gives the overflow", async () => {
    const { session, requests } = withPast([overflow(), "Summary", overflow()]);
    expect((await session.prompt("c")).failure.kind).toBe("context_overflow");
    expect(requests).toHaveLength(5);
  });

  it("still shows the overflow when there is nothing to compact", async () => {
    const { session } = openSession([overflow()]);
    const { errorMessage } = await session.prompt("go");
    expect(session.state.errorMessage.split("\n")).toEqual([errorMessage, expect.stringContaining("nothing")]);
  });

  it("summarises a tool result that no request could hold", async () => {
    const respond = (request) =>
      request.prompt.length > 20_000
        ? overflow()
        : isSummaryRequest(request)
          ? "Summary"
          : request.index
            ? "Done"
            : toolCall("dump");
    const { session } = openSession(respond, { tools: [tool("dump", () => "x".repeat(1e6))] });
    await session.prompt("go");
    expect(lines(session.messages)).toEqual(["compactionSummary: Summary", "assistant: Done"]);
  });

  it("never takes a rate limit for an overflow, whatever its text", () => {
    inVirtualTime(({ flush }) => {
      const { session, seen } = withPast([
        { ...rateLimit(), errorMessage: "Too many tokens: prompt is too long" },
        "ok",
      ]);
      session.prompt("c");
      flush();
      expect([session.lastAssistantText(), seen("compaction_start")]).toEqual(["ok", []]);
    });
  });

  it("can be switched off", async () => {
    const { session, seen } = withPast([overflow()], { compaction: false, faux: { model: { contextWindow: 10 } } });
    expect((await session.prompt("c")).failure.kind).toBe("context_overflow");
    expect([seen("compaction_start"), seen("agent_end").at(-1).willRetry]).toEqual([[], false]);
  });
});
