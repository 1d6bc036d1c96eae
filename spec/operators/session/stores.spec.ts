import { memoryStore, textOf } from "rx-assistant/operators";
import { cutAfter, stall, toolCall } from "rx-assistant/testing";
import { inVirtualTime, lines, openSession, tick, tool } from "../../support/sessions.js";

const storedLines = (store) => lines(store.entries.map(({ message }) => message));

/** A store that fails while `isFull` says so. */
function flakyStore(isFull, isAsync) {
  const memory = memoryStore();
  const append = (entry) => {
    if (isFull(entry)) throw new Error("Disk full");
    memory.append(entry);
  };
  return { ...memory, append: isAsync ? (entry) => tick().then(() => append(entry)) : append };
}

describe.each([
  ["a synchronous store", false],
  ["an asynchronous store", true],
])("%s", (_name, isAsync) => {
  it("has a message before its tools run, and every message when the prompt resolves", async () => {
    const store = flakyStore(() => false, isAsync);
    const tools = [tool("peek", () => `${store.entries.length} stored`)];
    await openSession([toolCall("peek"), "ok"], { store, tools }).session.prompt("go");
    expect(storedLines(store)).toEqual(["user: go", "assistant:", "toolResult: 2 stored", "assistant: ok"]);
  });

  it("stops the run when it fails, is reported once, and catches up when it works again", async () => {
    let isFull = true;
    const store = flakyStore(({ message }) => isFull && message.role === "assistant", isAsync);
    const execute = jest.fn();
    const { session, requests, errors, seen } = openSession([toolCall("t"), "ok"], {
      store,
      tools: [tool("t", execute)],
    });

    expect(await session.prompt("a")).toMatchObject({ stopReason: "error", errorMessage: "Disk full" });
    expect(execute).not.toHaveBeenCalled();
    expect(requests).toHaveLength(1);
    expect(errors).toEqual([new Error("Disk full")]);
    expect(seen("agent_settled")).toEqual([{ type: "agent_settled", errorMessage: "Disk full" }]);
    expect(session.state.errorMessage).toBe("Disk full");

    isFull = false;
    expect(textOf(await session.prompt("b"))).toBe("ok");
    expect(store.entries).toEqual(session.entries);
    await session.close();
  });

  it("fails the prompt and close when only the answer could not be stored", async () => {
    const store = flakyStore(({ message }) => message.role === "assistant", isAsync);
    const { session } = openSession(["The answer"], { store });
    const answer = await session.prompt("a");
    expect([answer.errorMessage, textOf(answer)]).toEqual(["Disk full", "The answer"]);
    await expect(session.close()).rejects.toThrow("Disk full");
    expect(session.entries).toHaveLength(2);
  });
});

describe("resuming", () => {
  it("gives the state that the session had, retried responses paid for but not shown", () => {
    inVirtualTime(({ flush }) => {
      const store = memoryStore();
      const cost = { input: 1e6, output: 2e6, cacheRead: 0, cacheWrite: 0 };
      const usage = { input: 10, output: 1 };
      const responses = [
        { ...cutAfter(1, "Hal"), usage },
        { content: "Whole", usage },
      ];
      const { session } = openSession(responses, { store, faux: { model: { cost } } });
      session.setName(" Trip ");
      session.setThinkingLevel("low");
      session.prompt("go");
      flush();

      const resumed = openSession([], { store }).session;
      expect(resumed.state).toEqual(session.state);
      expect(resumed.state).toMatchObject({ name: "Trip", thinkingLevel: "low", contextTokens: 11 });
      expect(lines(resumed.messages)).toEqual(["user: go", "assistant: Whole"]);
      expect(resumed.stats()).toMatchObject({ userMessages: 1, assistantMessages: 2, usage: session.state.usage });
      expect(resumed.stats().usage.cost.total).toBeGreaterThanOrEqual(12);
    });
  });

  it("keeps an application's entry as it was when appended, and from the model", async () => {
    const { session, requests } = openSession(["ok"]);
    const data = { count: 1n };
    data.self = data;
    session.appendEntry("counter", data);
    data.count = 2n;
    await session.prompt("go");
    expect(session.entries[0]).toMatchObject({ customType: "counter", data: { count: "1", self: "[Circular]" } });
    expect(requests[0].context.messages).toHaveLength(1);
  });
});

describe("branching", () => {
  it("goes on from an earlier entry, deletes nothing, and lasts through a resume", async () => {
    const store = memoryStore();
    const { session, requests } = openSession(["One", "Two", "Other"], { store });
    await session.prompt("a");
    await session.prompt("b");
    session.branch(session.entries[1].id);
    expect(lines(session.state.messages)).toEqual(["user: a", "assistant: One"]);
    expect(openSession([], { store }).session.messages).toEqual(session.messages);
    await session.prompt("c");
    expect(lines(requests[2].context.messages)).toEqual(["user: a", "assistant: One", "user: c"]);
    expect(session.stats().totalMessages).toBe(6);
  });

  it("refuses an unknown entry, and a session that is running", () => {
    const { session } = openSession([stall()]);
    expect(() => session.branch("nope")).toThrow('no entry "nope"');
    session.prompt("a");
    expect(() => session.branch(null)).toThrow("idle");
  });
});

it("gives each entry its own id when Math.random is fixed", () => {
  const random = jest.spyOn(Math, "random").mockReturnValue(1 - 2 ** -40);
  const first = openSession(["One"]).session;
  first.prompt("a");
  const { session } = openSession(["Two"], { store: memoryStore(first.entries) });
  session.prompt("b");
  random.mockRestore();
  expect(session.entries.map(({ id }) => id)).toEqual(["00000000", "00000001", "00000002", "00000003"]);
});
