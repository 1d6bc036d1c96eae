import { createSession, EMPTY_STATE, memoryStore, reduceState, textOf } from "rx-assistant/operators";
import { cutAfter, failure, rateLimit, stall, toolCall } from "rx-assistant/testing";
import { concat, NEVER, of, Subject, throwError } from "rxjs";
import { gate, inVirtualTime, lines, openSession, tick, tool } from "../../support/sessions.js";

describe("createSession", () => {
  it.each([
    [{ model: "gpt-5" }, "needs a model"],
    [{ store: "chat.jsonl" }, "fileStore(path)"],
    [{ extensions: () => {} }, "array of functions"],
    [{ signal: new AbortController() }, "controller.signal"],
    [{ messages: [{ role: "user", content: "Earlier" }] }, "comes from its store"],
  ])("names the mistake in %o", (options, advice) => {
    expect(() => openSession([], options)).toThrow(advice);
  });

  it("keeps its model when given a name for one", () => {
    const { session, model } = openSession([]);
    expect(() => session.setModel("gpt-5")).toThrow("setModel needs a model");
    expect([session.model, session.entries]).toEqual([model, []]);
  });
});

describe("a session's prompts", () => {
  it("start at once, build on each other, and resolve with the last response", async () => {
    const { session, requests } = openSession(["One", "Two"], { systemPrompt: "Be brief." });
    const first = session.prompt("a");
    expect(requests).toHaveLength(1);
    expect(textOf(await first)).toBe("One");
    await session.prompt("b");
    expect(requests[1].context.systemPrompt).toBe("Be brief.");
    expect(lines(requests[1].context.messages)).toEqual(["user: a", "assistant: One", "user: b"]);
    expect(session.lastAssistantText()).toBe("Two");
  });

  it("carry images after the text", async () => {
    const { session, requests } = openSession(["A cat"]);
    const image = { type: "image", data: "AAAA", mimeType: "image/png" };
    await session.prompt("What is it?", { images: [image] });
    expect(requests[0].context.messages[0].content).toEqual([{ type: "text", text: "What is it?" }, image]);
  });

  it.each([[" "], [undefined], [{ content: "no role" }], [{ role: "user" }], [{ role: "system", content: "x" }]])(
    "refuse %j as a value",
    async (input) => {
      const { session } = openSession([]);
      expect(await session.prompt(input)).toMatchObject({ stopReason: "error", failure: { kind: "invalid_request" } });
      expect(session.entries).toEqual([]);
    },
  );

  it("are queued during a run: steering before the next request, the rest when the model would stop", async () => {
    const result$ = new Subject();
    const tools = [tool("wait", () => result$)];
    const { session, seen } = openSession([toolCall("wait"), "Steered", "Later"], { tools });
    const answers = [session.prompt("go"), session.prompt("later")];
    expect([session.steer("turn left"), session.steer("")]).toEqual([true, false]);
    expect(session.state.queue).toEqual({ steering: ["turn left"], followUp: ["later"] });
    result$.next("ok");
    result$.complete();
    expect(lines(session.messages).slice(2)).toEqual([
      "toolResult: ok",
      "user: turn left",
      "assistant: Steered",
      "user: later",
      "assistant: Later",
    ]);
    expect(seen("agent_settled")).toHaveLength(1);
    expect((await Promise.all(answers)).map(textOf)).toEqual(["Steered", "Later"]);
  });

  it("keep their own answer when a later one in the same run fails", async () => {
    const { session } = openSession([{ content: "One", delayMs: 1 }, "Two", failure("auth")]);
    const answers = await Promise.all(["a", "b", "c"].map((text) => session.prompt(text)));
    expect(answers.map((answer) => answer.failure?.kind ?? textOf(answer))).toEqual(["One", "Two", "auth"]);
  });

  it.each([
    ["one-at-a-time", 3],
    ["all", 2],
  ])("are delivered %s", (followUpMode, count) => {
    inVirtualTime(({ flush }) => {
      const { session, requests } = openSession(() => ({ content: "ok", delayMs: 1 }));
      session.configure({ followUpMode });
      ["a", "b", "c"].forEach((text) => session.followUp(text));
      flush();
      expect(requests).toHaveLength(count);
    });
  });

  it("start a new run when the one that they waited for is aborted", async () => {
    const { session } = openSession([stall("Half"), "Next"]);
    const answers = [session.prompt("a"), session.prompt("b")];
    await session.abort();
    expect((await Promise.all(answers)).map((m) => [m.stopReason, textOf(m)])).toEqual([
      ["aborted", "Half"],
      ["stop", "Next"],
    ]);
  });

  it("are handed back by clearQueue, and resolve as aborted", async () => {
    const { session, requests } = openSession([stall()]);
    session.prompt("a");
    const queued = session.prompt("b", { streamingBehavior: "steer" });
    expect(session.clearQueue()).toEqual({ steering: ["b"], followUp: [] });
    await session.abort();
    expect((await queued).stopReason).toBe("aborted");
    expect(requests).toHaveLength(1);
  });

  it("resolve as aborted when the abort came while a tool ran", async () => {
    const { session } = openSession([toolCall("hang")], { tools: [tool("hang", () => NEVER)] });
    const answer = session.prompt("go");
    session.abort();
    expect((await answer).stopReason).toBe("aborted");
  });

  it("keep the stack flat when each is made by the end of the last", () => {
    const { session, seen } = openSession(() => "ok");
    let left = 1500;
    session.events$.subscribe(({ type }) => {
      if (type !== "agent_settled" || --left === 0) return;
      session.branch(null);
      session.prompt("again");
    });
    session.prompt("go");
    expect(seen("agent_settled")).toHaveLength(1500);
  });
});

describe("a session's retries", () => {
  it("repeat only the failed turn, whose text is replaced in the state and in the history", () => {
    inVirtualTime(({ flush }) => {
      const execute = jest.fn(() => "42");
      const { session, requests } = openSession([toolCall("count"), cutAfter(1, "It is"), "It is 42"], {
        tools: [tool("count", execute)],
      });
      session.prompt("go");
      expect(session.state).toMatchObject({ status: "retrying", retry: { attempt: 1, retryAt: 10 } });
      flush();
      const history = ["user: go", "assistant:", "toolResult: 42", "assistant: It is 42"];
      expect(lines(session.state.messages)).toEqual(history);
      expect(lines(session.messages)).toEqual(history);
      expect(execute).toHaveBeenCalledTimes(1);
      expect(requests.map(({ options }) => options.maxRetries)).toEqual([0, 0, 0]);
      expect(session.state.errorMessage).toBeUndefined();
    });
  });

  it("end at abortRetry, and leave the failure on show", () => {
    inVirtualTime(({ flush }) => {
      const { session, requests } = openSession([failure("overloaded", { errorMessage: "Busy" })]);
      session.prompt("go");
      session.abortRetry();
      expect(session.state).toMatchObject({ status: "idle", errorMessage: "Busy", retry: undefined });
      flush();
      expect(requests).toHaveLength(1);
    });
  });

  it("can be switched off while a request is in flight", () => {
    inVirtualTime(({ flush }) => {
      const { session, requests } = openSession([{ ...rateLimit(), delayMs: 5 }]);
      session.prompt("go");
      session.configure({ autoRetry: false });
      flush();
      expect(requests).toHaveLength(1);
    });
  });

  it("do not start the count of turns again", () => {
    inVirtualTime(({ flush }) => {
      const respond = ({ index }) => (index % 2 ? rateLimit() : toolCall("t"));
      const { session, seen } = openSession(respond, { tools: [tool("t")], maxTurns: 3 });
      session.prompt("go");
      flush();
      expect(seen("tool_execution_end")).toHaveLength(3);
      expect(seen("agent_end").at(-1).reason).toBe("maxTurns");
    });
  });
});

describe("a session's approvals", () => {
  const open = (responses, options) => {
    const execute = jest.fn(() => "sent");
    return {
      execute,
      ...openSession(responses, { tools: [tool("send", execute, { needsApproval: true })], ...options }),
    };
  };

  it("are plain data in the state until they are answered, once", () => {
    const { session, execute } = open([toolCall("send", { to: "Ann" }, "c1"), "Sent"]);
    session.prompt("go");
    expect(session.state.pendingApprovals).toEqual([{ toolCallId: "c1", toolName: "send", args: { to: "Ann" } }]);
    expect(execute).not.toHaveBeenCalled();
    expect([session.approve("other"), session.approve("c1"), session.deny("c1")]).toEqual([false, true, false]);
    expect(execute).toHaveBeenCalledTimes(1);
    expect(session.state).toMatchObject({ status: "idle", pendingApprovals: [] });
  });

  it("tell the model why a call was denied", () => {
    const { session, execute, requests } = open([toolCall("send", {}, "c1"), "Fine"]);
    session.prompt("go");
    session.deny("c1", "Not today.");
    expect(requests[1].prompt).toContain("Not today.");
    expect(execute).not.toHaveBeenCalled();
  });

  it.each(["parallel", "sequential"])("are all denied when the user types instead (%s)", (toolExecution) => {
    const responses = [[toolCall("send"), toolCall("send")], toolCall("send")];
    const { session, execute, requests } = open(responses, { toolExecution });
    session.prompt("go");
    session.prompt("No, to Bob");
    expect(lines(requests[1].context.messages).slice(2)).toEqual([
      expect.stringContaining("wrote a message instead"),
      expect.stringContaining("wrote a message instead"),
      "user: No, to Bob",
    ]);
    expect(execute).not.toHaveBeenCalled();
    expect(session.state.pendingApprovals).toHaveLength(1);
  });

  it("cannot be given after an abort", () => {
    const { session, execute } = open([toolCall("send", {}, "c1")]);
    session.prompt("go");
    session.abort();
    expect(session.approve("c1")).toBe(false);
    expect(execute).not.toHaveBeenCalled();
  });
});

describe("a session's consumers", () => {
  it("see each event in order: state, extensions, subscribers, listeners", () => {
    const order = [];
    const extensions = [(_event, session) => order.push(`extension ${session.state.name}`)];
    const { session } = openSession([], { extensions });
    session.listen(() => order.push("listener"));
    session.events$.subscribe(() => order.push("subscriber"));
    session.state$.subscribe(({ name }) => name && order.push("state"));
    session.setName("x");
    expect(order).toEqual(["state", "extension x", "subscriber", "listener"]);
  });

  it("see states in order when the first one makes them act", () => {
    const { session } = openSession([]);
    const names = [];
    session.state$.subscribe(({ name }) => {
      if (!name) session.setName("x");
      names.push(name);
    });
    expect(names).toEqual([undefined, "x"]);
  });

  it("hold the tools back until a listener is done with the message that calls them", async () => {
    const execute = jest.fn();
    const { promise, open } = gate();
    const { session } = openSession([toolCall("t"), "ok"], { tools: [tool("t", execute)] });
    const heard = [];
    session.listen(({ type, message }) => type === "message_end" && message.stopReason === "toolUse" && promise);
    session.listen(async ({ type }) => {
      await tick();
      heard.push(type);
    });
    const answer = session.prompt("go");
    while (session.messages.length < 2) await tick();
    await tick();
    expect(execute).not.toHaveBeenCalled();
    open();
    await answer;
    expect(execute).toHaveBeenCalledTimes(1);
    expect(heard.at(-1)).toBe("agent_settled");
  });

  it("slow the provider, but not an abort", async () => {
    const { session, seen } = openSession(["abcdefgh"], { faux: { chunkSize: 1 } });
    session.listen(({ assistantMessageEvent }) => assistantMessageEvent?.delta && new Promise(() => {}));
    const answer = session.prompt("go");
    await tick();
    expect(seen("message_update")).toHaveLength(2);
    await session.abort();
    expect(textOf(await answer)).toBe("a");
  });

  it("are reported when they throw or reject, and harm nothing", async () => {
    const atStart = (fail) => (event) => event.type === "agent_start" && fail();
    const throwing = atStart(() => JSON.parse("{"));
    const { session, errors, events } = openSession(["ok"], { extensions: [throwing] });
    const heard = [];
    session.listen(throwing);
    session.listen(atStart(() => Promise.reject(new Error("late"))));
    session.listen((event) => void heard.push(event));
    expect(textOf(await session.prompt("go"))).toBe("ok");
    expect(errors.map(({ name }) => name)).toEqual(["SyntaxError", "SyntaxError", "Error"]);
    expect(heard).toEqual(events);
  });

  it.each([
    ["prompt", "message_end"],
    ["prompt", "agent_settled"],
    ["steer", "message_end"],
    ["compact", "agent_settled"],
    ["abort", "message_end"],
    ["close", "message_end"],
  ])("may await %s at %s without waiting for themselves", async (method, type) => {
    const { session } = openSession(() => "ok");
    const { promise, open } = gate();
    let isFirst = true;
    session.listen(async (event) => {
      if (event.type !== type || !isFirst) return;
      isFirst = false;
      await session[method]("more");
      open();
    });
    await Promise.all([session.prompt("go"), promise]);
    expect(session.state.status).toBe("idle");
  });

  describe("that are still busy 5 s after a prompt", () => {
    beforeEach(() => jest.useFakeTimers());
    afterEach(() => jest.useRealTimers());

    it.each(["turn_start", "message_end", "agent_settled"])("are reported at %s, and still awaited", async (at) => {
      const { session, errors } = openSession(["One", "Two"]);
      const { promise, open } = gate();
      const heard = [];
      session.listen(({ type }) => heard.push(type) && type === at && promise);
      session.prompt("go");
      await jest.advanceTimersByTimeAsync(0);
      const answer = session.prompt("more");
      await jest.advanceTimersByTimeAsync(4999);
      expect(errors).toEqual([]);
      await jest.advanceTimersByTimeAsync(60_000);
      expect(errors.map(String)).toEqual([expect.stringContaining(`listener of ${at}`)]);
      expect(heard.indexOf(at)).toBe(heard.length - 1);
      open();
      expect(textOf(await answer)).toBe("Two");
      expect(jest.getTimerCount()).toBe(0);
    });

    it("go on holding the tools back", async () => {
      const execute = jest.fn();
      const { session, errors } = openSession([toolCall("t")], { tools: [tool("t", execute)] });
      session.listen(({ type, message }) => type === "message_end" && message.stopReason && new Promise(() => {}));
      session.prompt("go");
      session.prompt("more");
      await jest.advanceTimersByTimeAsync(60_000);
      expect(execute).not.toHaveBeenCalled();
      expect(errors.map(String)).toEqual([expect.stringContaining("listener of message_end")]);
    });

    it.each(["ends", "is closed"])("leave no timer when the wait %s sooner", async (how) => {
      const { session, errors } = openSession(["One"]);
      const { promise, open } = gate();
      session.listen(() => promise);
      session.setName("x");
      const answer = session.prompt("go");
      expect(jest.getTimerCount()).toBe(1);
      await (how === "ends" ? open() : session.close());
      await answer;
      expect([jest.getTimerCount(), errors]).toEqual([0, []]);
    });
  });

  it("stop hearing once removed", () => {
    const { session } = openSession(["ok"]);
    const listener = jest.fn(() => remove());
    const remove = session.listen(listener);
    session.prompt("go");
    expect(listener).toHaveBeenCalledTimes(1);
  });

  it("can derive the state from the events alone, sent as JSON", async () => {
    const { session, events } = openSession([toolCall("t"), "One", "Summary"], { tools: [tool("t")] });
    const initial = session.state;
    await session.prompt("go");
    await session.compact();
    session.setName("Trip");
    session.setThinkingLevel("high");
    session.setModel({ ...session.model, id: "other" });
    expect(JSON.parse(JSON.stringify(events)).reduce(reduceState, initial)).toEqual(session.state);
    expect(initial).toMatchObject(EMPTY_STATE);
  });
});

describe("a session's settings", () => {
  it("reach the next request of a run in progress, without the key if the provider is another", () => {
    const other = { id: "big", api: "faux", provider: "other", baseUrl: "other:" };
    const switchModel = tool("switch", () => {
      session.setModel(other);
      session.setThinkingLevel("high");
    });
    const { session, requests } = openSession([toolCall("switch"), "ok", "Summary"], {
      tools: [switchModel],
      apiKey: "k",
    });
    session.prompt("go");
    session.compact();
    expect(requests.map(({ model, options }) => [model.id, options.apiKey, options.reasoning])).toEqual([
      ["faux", "k", undefined],
      ["big", undefined, "high"],
      ["big", undefined, undefined],
    ]);
  });

  it("leave the application's own hooks in force", () => {
    const { session, requests } = openSession([toolCall("t"), "ok"], {
      tools: [tool("t")],
      prepareNextTurn: () => ({ thinkingLevel: "low" }),
      prepareRequest: ({ context }) => ({ context: { ...context, systemPrompt: "Fresh" } }),
      beforeToolCall: () => ({ block: true, reason: "No." }),
    });
    session.prompt("go");
    expect(requests[1]).toMatchObject({
      prompt: "No.",
      context: { systemPrompt: "Fresh" },
      options: { reasoning: "low" },
    });
  });

  it("need a model", () => {
    expect(() => createSession({})).toThrow("needs a model");
  });
});

describe("a session's shell", () => {
  const shell = (command) => of(`ran ${command}`, { exitCode: 0 });

  it("adds a command to the history, but not in the middle of a run, and gives the model no tool", async () => {
    const { session, requests } = openSession([stall(), "ok"], { shell });
    session.prompt("a");
    expect(await session.bash("ls")).toEqual({ output: "ran ls", exitCode: 0, cancelled: false, truncated: false });
    await session.bash("secret", { excludeFromContext: true });
    expect(session.messages).toHaveLength(1);
    session.prompt("b");
    await session.abort();
    expect(lines(session.state.messages).slice(2, 5)).toEqual([
      "bashExecution: ls",
      "bashExecution: secret",
      "user: b",
    ]);
    expect(lines(requests[1].context.messages).slice(2)).toEqual([expect.stringContaining("$ ls\nran ls"), "user: b"]);
    expect(requests[1].context.tools).toBeUndefined();
  });

  it("streams all output, and keeps its end", async () => {
    const { session, seen } = openSession([], { shell: () => ["a".repeat(200_000), "end"] });
    const { output, truncated } = await session.bash("big");
    expect([output.length, output.slice(-4), truncated]).toEqual([50_000, "aend", true]);
    expect(seen("bash_execution_update").map(({ delta }) => delta.length)).toEqual([200_000, 3]);
  });

  it("is stopped by abortBash", async () => {
    const { session } = openSession([], { shell: () => concat(of("so far"), NEVER) });
    const result = session.bash("sleep");
    session.abortBash();
    expect(await result).toEqual({ output: "so far", cancelled: true, truncated: false });
  });

  it("gives a value when it fails or is missing", async () => {
    const broken = openSession([], { shell: () => throwError(() => new Error("No bash")) });
    expect((await broken.session.bash("ls")).errorMessage).toBe("No bash");
    expect((await openSession([]).session.bash("ls")).errorMessage).toContain("no shell");
  });
});

describe("closing a session", () => {
  it("ends the run, the queue and both Observables, and then closes the store once", async () => {
    const store = { ...memoryStore(), close: jest.fn(() => expect(lines(session.messages)).toHaveLength(2)) };
    const { session, events, requests } = openSession([stall("Half")], { store });
    const complete = jest.fn();
    session.events$.subscribe({ complete });
    session.state$.subscribe({ complete });
    const answers = [session.prompt("a"), session.prompt("b")];
    await Promise.all([session.close(), session.close()]);
    expect((await Promise.all(answers)).map(({ stopReason }) => stopReason)).toEqual(["aborted", "aborted"]);
    expect(events.at(-1)).toEqual({ type: "agent_settled", aborted: true });
    expect([complete.mock.calls.length, store.close.mock.calls.length, requests.length]).toEqual([2, 1, 1]);
  });

  it("follows from its signal, and refuses what comes later", async () => {
    const controller = new AbortController();
    const { session } = openSession([], { signal: controller.signal });
    controller.abort();
    expect((await session.prompt("a")).errorMessage).toBe("The session is closed.");
    expect((await session.compact()).errorMessage).toBe("The session is closed.");
    expect(() => session.setName("x")).toThrow("The session is closed.");
  });
});
