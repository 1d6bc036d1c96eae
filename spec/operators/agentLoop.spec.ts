import { getEventListeners } from "node:events";
import { map, NEVER, of, Subject, take, throwError, timer } from "rxjs";
import { createFaux, cutAfter, stall, toolCall } from "../../adapters/testing/index.js";
import { buildStream } from "../../lib/buildStream.js";
import { setDefaultStreamFn } from "../../lib/defaultStreamFn.js";
import { textOf } from "../../lib/messages.js";
import { agentLoop, agentLoopContinue } from "../../operators/agentLoop.js";
import { callOnce, endOf, label, marbles, record, resultsOf, settle, start, tool } from "../support/agent.js";

const echo = tool("echo", () => "ok");
const user = (content) => ({ role: "user", content });
const texts = (messages) => messages.map(textOf);
const boom = () => {
  throw new Error("Boom");
};

describe("agentLoop", () => {
  it("runs a tool round trip synchronously, in order", () => {
    const run = callOnce(echo);
    expect(run.events.filter(({ type }) => type !== "message_update").map(label)).toEqual(
      `agent_start turn_start user_start user_end assistant_start assistant_end echo_start echo_end toolResult_start
       toolResult_end turn_end turn_start assistant_start assistant_end turn_end agent_end`.split(/\s+/),
    );
    expect(run.completed).toBe(true);
    expect(run.requests.map(({ context }) => texts(context.messages))).toEqual([["Hi"], ["Hi", "", "ok"]]);
  });

  it("passes on the context and the request options, and changes neither", () => {
    const { model, streamFn, requests } = createFaux({ responses: ["Yes"] });
    const context = { systemPrompt: "Be brief.", messages: [user("Before")], tools: [echo] };
    const run$ = agentLoop(user("Now"), context, { model, streamFn, temperature: 0.5, reasoning: "low", apiKey: "k" });
    const history = run$.subscribe((event) => event.type === "message_end" && context.messages.push(event.message));
    expect(history.closed).toBe(true);
    expect(requests[0].context).toEqual({ ...context, messages: [user("Before"), user("Now")] });
    expect(requests[0].options).toMatchObject({ temperature: 0.5, reasoning: "low", apiKey: "k" });
  });

  it("continues without a new prompt", () => {
    const { model, streamFn, requests } = createFaux({ responses: ["Yes"] });
    const run = record(agentLoopContinue({ messages: [user("Well?")] }, { model, streamFn }));
    expect(texts(endOf(run).messages)).toEqual(["Yes"]);
    expect(requests[0].prompt).toBe("Well?");
  });

  it("uses the default provider, and names the fix when there is none", () => {
    const { model, streamFn } = createFaux({ responses: ["Yes"] });
    const last = () => endOf(record(agentLoop("Hi", { messages: [] }, { model }))).messages.at(-1);
    setDefaultStreamFn(streamFn);
    expect(textOf(last())).toBe("Yes");
    setDefaultStreamFn(undefined);
    expect(last()).toMatchObject({ model: "faux", errorMessage: expect.stringContaining("setDefaultStreamFn") });
  });

  it("keeps what a hook written for Pi assigns to the context that it returns", () => {
    const prepareRequest = jest.fn().mockImplementationOnce(({ context }) => {
      context.messages = [user("Instead")];
      return { context };
    });
    const { requests } = callOnce(echo, {}, { prepareRequest });
    expect(requests.map(({ context }) => texts(context.messages))).toEqual([["Instead"], ["Instead", "", "ok"]]);
  });

  it("takes the signal and the provider after the config, as Pi's does", () => {
    const { model, streamFn } = createFaux({ responses: [stall()] });
    const controller = new AbortController();
    const run = record(agentLoopContinue({ messages: [user("Hi")] }, { model }, controller.signal, streamFn));
    expect(run.completed).toBe(false);
    controller.abort();
    expect(endOf(run).reason).toBe("aborted");
  });

  it.each([
    ["throws", boom, /Boom/],
    ["rejects", async () => boom(), /Boom/],
    ["errors", () => throwError(() => new Error("Boom")), /Boom/],
    ["returns nothing", () => undefined, /returned undefined instead of a stream/],
  ])("ends with a failed message when the provider %s", async (_, streamFn, errorMessage) => {
    const run = start([], [], { streamFn });
    await settle();
    expect(endOf(run).messages[1]).toMatchObject({
      stopReason: "error",
      errorMessage: expect.stringMatching(errorMessage),
    });
  });

  it.each([
    [[echo], { maxTurns: 0 }, /maxTurns must be at least 1/],
    [[echo], { toolConcurrency: NaN }, /toolConcurrency must be at least 1/],
    [[echo], { signal: new AbortController() }, /must be an AbortSignal/],
    [[echo], { model: undefined }, /no model/],
    [{ echo }, {}, /tools must be an array/],
    [[echo, echo], {}, /Two tools are named echo/],
    [[echo], { transformContext: () => undefined }, /array of messages.*transformContext/],
    [[echo], { getSteeringMessages: () => ["text"] }, /array of messages.*getSteeringMessages/],
  ])("names a mistake in its set-up, and sends nothing (%#)", (tools, config, errorMessage) => {
    const run = start(["Yes"], tools, config);
    expect(endOf(run).messages.at(-1).errorMessage).toMatch(errorMessage);
    expect(run.requests).toEqual([]);
  });

  it("goes on after a paused message", () => {
    let count = 0;
    const streamFn = (model) =>
      buildStream(model, (builder) => {
        builder.update({ paused: ++count < 3 });
        builder.done("stop");
      });
    expect(endOf(start([], [], { streamFn })).messages).toHaveLength(4);
  });

  it("runs no call of a failed reply, and stops", () => {
    const execute = jest.fn();
    const run = start([cutAfter(2, [toolCall("echo"), "and more"]), "Unused"], [tool("echo", execute)]);
    expect(endOf(run).messages).toMatchObject([{ role: "user" }, { stopReason: "error" }]);
    expect(execute).not.toHaveBeenCalled();
  });

  describe("limits", () => {
    it("stops at 100 turns, says so, and answers the last calls", () => {
      const run = start(() => toolCall("echo"), [echo]);
      expect(run.requests).toHaveLength(100);
      expect(resultsOf(run)).toHaveLength(100);
      expect(endOf(run).reason).toBe("maxTurns");
    });

    it("gives no reason, and leaves the queues unread, when the last allowed turn is the answer", () => {
      const getFollowUpMessages = jest.fn();
      expect(endOf(callOnce(echo, {}, { maxTurns: 2, getFollowUpMessages })).reason).toBeUndefined();
      expect(getFollowUpMessages).not.toHaveBeenCalled();
    });

    it("keeps the stack flat over 10,000 synchronous turns", () => {
      const depths = [];
      const streamFn = (model) =>
        buildStream(model, (builder) => {
          builder.startToolCall({ id: "id", name: "depth" });
          builder.done("toolUse");
        });
      let calls = 0;
      const depth = tool("depth", () => {
        if (++calls !== 1 && calls !== 10_000) return;
        const { stackTraceLimit } = Error;
        Error.stackTraceLimit = Infinity;
        depths.push(new Error().stack.split("\n").length);
        Error.stackTraceLimit = stackTraceLimit;
      });
      const run = start([], [depth], { streamFn, maxTurns: 10_000 });
      expect(endOf(run).messages).toHaveLength(20_001);
      expect(depths[1]).toBe(depths[0]);
    });
  });

  describe("queues", () => {
    it("adds steering before the next request, and follow-ups when the model has finished", () => {
      const steering = [[user("first")], [user("steer")]];
      const followUps = [[user("follow")]];
      const run = start([toolCall("echo"), "A", "B"], [echo], {
        getSteeringMessages: () => steering.shift(),
        getFollowUpMessages: () => of(followUps.shift() ?? []),
      });
      expect(texts(endOf(run).messages)).toEqual(["Hi", "first", "", "ok", "steer", "A", "follow", "B"]);
    });

    it("reads neither queue once shouldStopAfterTurn says to stop", () => {
      const getSteeringMessages = jest.fn();
      const shouldStopAfterTurn = jest.fn(() => true);
      const run = callOnce(echo, {}, { shouldStopAfterTurn, getSteeringMessages });
      const { messages } = endOf(run);
      expect(getSteeringMessages).toHaveBeenCalledTimes(1);
      expect(shouldStopAfterTurn.mock.calls).toEqual([
        [
          {
            message: messages[1],
            toolResults: [messages[2]],
            newMessages: messages,
            context: { messages, tools: [echo] },
          },
        ],
      ]);
    });
  });

  describe("hooks", () => {
    it("transforms and then converts each request, leaving the history alone", () => {
      const run = callOnce(
        echo,
        {},
        {
          transformContext: (messages) => [...messages.splice(-1), { role: "note", text: "N" }],
          convertToLlm: (messages) =>
            messages.map((message) => (message.role === "note" ? user(message.text) : message)),
        },
      );
      expect(run.requests.map(({ context }) => texts(context.messages))).toEqual([
        ["Hi", "N"],
        ["ok", "N"],
      ]);
      expect(endOf(run).messages).toHaveLength(4);
    });

    it("keeps the application's own messages from the model by default", () => {
      const { model, streamFn, requests } = createFaux({ responses: ["Yes"] });
      const run = record(agentLoop([{ role: "note" }, user("Hi")], { messages: [] }, { model, streamFn }));
      expect(requests[0].context.messages).toEqual([user("Hi")]);
      expect(endOf(run).messages[0]).toEqual({ role: "note" });
    });

    it("waits for prepareRequest, whose context, model and level hold for the rest of the run", () => {
      marbles(({ flush }) => {
        const prepareRequest = jest.fn().mockImplementationOnce(({ context, model }) =>
          timer(5).pipe(
            map(() => ({
              context: { ...context, messages: [user("Summary")] },
              model: { ...model, id: "other" },
              thinkingLevel: "high",
            })),
          ),
        );
        const run = callOnce(echo, {}, { prepareRequest });
        flush();
        expect(run.requests[1]).toMatchObject({ time: 5, model: { id: "other" }, options: { reasoning: "high" } });
        expect(texts(run.requests[1].context.messages)).toEqual(["Summary", "", "ok"]);
        expect(texts(endOf(run).messages)).toEqual(["Hi", "", "ok", "Done"]);
      });
    });

    it("keeps the key from another provider that the run moves to", () => {
      const model = { id: "m", api: "faux", provider: "other", baseUrl: "other:" };
      const config = { apiKey: "first", headers: { authorization: "x" }, prepareNextTurn: () => ({ model }) };
      const keys = ({ requests }) => requests.map(({ options }) => [options.apiKey, options.headers?.authorization]);
      expect(keys(callOnce(echo, {}, config))).toEqual([
        ["first", "x"],
        [undefined, undefined],
      ]);
      const getApiKey = (provider) => (provider === "other" ? "second" : undefined);
      expect(keys(callOnce(echo, {}, { ...config, getApiKey }))).toEqual([
        ["first", "x"],
        ["second", undefined],
      ]);
    });

    const HOOKS = `prepareRequest prepareNextTurn transformContext convertToLlm getApiKey getSteeringMessages
      getFollowUpMessages shouldStopAfterTurn`.split(/\s+/);

    it.each(HOOKS)("ends with a failed message when %s throws", (hook) => {
      const run = callOnce(echo, {}, { [hook]: boom });
      expect(endOf(run).messages.at(-1)).toMatchObject({ stopReason: "error", errorMessage: "Boom" });
      expect(run.events.slice(-4).map(label)).toEqual(["assistant_start", "assistant_end", "turn_end", "agent_end"]);
    });

    it.each([...HOOKS, "beforeToolCall", "afterToolCall", "requestApproval", "whenReady"])(
      "ends at an abort while %s never answers",
      (hook) => {
        const controller = new AbortController();
        const config = { requestApproval: () => true, [hook]: () => new Promise(() => {}), signal: controller.signal };
        const run = callOnce({ ...echo, needsApproval: true }, {}, config);
        const sent = run.requests.length;
        expect(run.completed).toBe(false);
        controller.abort();
        expect(endOf(run).reason).toBe("aborted");
        expect(run.requests).toHaveLength(sent);
      },
    );

    it("waits for whenReady before the tools and before the next request", async () => {
      let release;
      let gate;
      const { model, streamFn, requests } = createFaux({ responses: [toolCall("echo"), "Done"] });
      const seen = [];
      agentLoop("Hi", { messages: [], tools: [echo] }, { model, streamFn, whenReady: () => gate }).subscribe(
        (event) => {
          seen.push(label(event));
          if (event.type === "message_end" && event.message.role !== "user") gate = new Promise((r) => (release = r));
        },
      );
      await settle();
      expect(seen.at(-1)).toBe("assistant_end");
      release();
      await settle();
      expect([seen.at(-1), requests.length]).toEqual(["turn_start", 1]);
      gate = undefined;
      release();
      await settle();
      expect(seen.at(-1)).toBe("agent_end");
    });
  });

  describe("sharing and cancelling", () => {
    it("does nothing until it has a subscriber, and nothing twice", () => {
      const execute = jest.fn(() => "ok");
      const { model, streamFn, requests } = createFaux({ responses: [toolCall("echo"), "A long answer"] });
      const run$ = agentLoop("Hi", { messages: [], tools: [tool("echo", execute)] }, { model, streamFn });
      expect(requests).toEqual([]);
      const [first, late] = [record(run$), record(run$)];
      expect(endOf(late)).toBe(endOf(first));
      expect(late.events.filter((event) => label(event) === "text_delta")).toHaveLength(1);
      expect([requests.length, execute.mock.calls.length]).toEqual([2, 1]);
    });

    it("still emits the prompts, and sends nothing, when aborted beforehand", () => {
      const run = start(["Unused"], [], { signal: AbortSignal.abort() });
      expect(endOf(run)).toMatchObject({ reason: "aborted", messages: [{ role: "user" }, { stopReason: "aborted" }] });
      expect(run.requests).toEqual([]);
    });

    it("cancels the request when unsubscribed, and keeps the ending for a late subscriber", () => {
      const run = start([stall("So far")]);
      run.subscription.unsubscribe();
      expect(run.requests[0].aborted).toBe(true);
      expect(endOf(record(run.run$)).messages[1]).toMatchObject({
        stopReason: "aborted",
        content: [{ text: "So far" }],
      });
    });

    it("runs no tool for a subscriber that left at the call's start event", () => {
      const execute = jest.fn();
      const count = callOnce(echo).events.findIndex(({ type }) => type === "tool_execution_start") + 1;
      const { model, streamFn } = createFaux({ responses: [toolCall("echo")] });
      const run$ = agentLoop("Hi", { messages: [], tools: [tool("echo", execute)] }, { model, streamFn });
      record(run$.pipe(take(count)));
      expect(resultsOf(record(run$))).toEqual(["!The call was aborted."]);
      expect(execute).not.toHaveBeenCalled();
    });

    it("aborts the signal that it gave to a foreign provider", () => {
      let seen;
      const run = start([], [], { streamFn: (_model, _context, { signal }) => ((seen = signal), NEVER) });
      run.subscription.unsubscribe();
      expect(seen.aborted).toBe(true);
    });

    it("takes no step while an event is being delivered", () => {
      const work = new Subject();
      const run = callOnce(tool("work", () => work));
      const during = [];
      run.run$.subscribe(({ type }) => {
        if (type !== "tool_execution_update") return;
        work.complete();
        during.push(run.requests.length);
      });
      work.next("half");
      expect([during, run.requests.length]).toEqual([[1], 2]);
    });

    it("leaves no listener on a signal that outlives it", () => {
      const { signal } = new AbortController();
      callOnce(echo, {}, { signal });
      expect(getEventListeners(signal, "abort")).toEqual([]);
    });
  });
});
