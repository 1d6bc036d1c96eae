import { concat, EMPTY, filter, map, NEVER, of, Subject, throwError, timer } from "rxjs";
import { z } from "zod";
import { createFaux, toolCall } from "../../../adapters/testing/index.js";
import { agentLoop } from "../../../operators/agentLoop.js";
import { callOnce, endOf, label, marbles, resultsOf, settle, start, tool } from "../../support/agent.js";

const says = (text) => ({ content: [{ type: "text", text }] });
const throws = (error) => () => {
  throw error;
};
const toolLabels = ({ events }) => events.filter(({ toolName }) => toolName).map(label);

function toolEvents$(tools, config = {}) {
  const { model, streamFn } = createFaux({ responses: [tools.map(({ name }) => toolCall(name)), "Done"] });
  return agentLoop("Hi", { messages: [], tools }, { model, streamFn, ...config });
}
const ends$ = (...args) =>
  toolEvents$(...args).pipe(
    filter(({ type }) => type === "tool_execution_end"),
    map(({ toolName }) => toolName),
  );
const takes = (name, ms, fields) => tool(name, () => timer(ms).pipe(map(() => name)), fields);

describe("what a tool gives", () => {
  it.each([
    ["a result", () => says("ok"), "ok"],
    ["a Promise", async () => says("ok"), "ok"],
    ["an Observable", () => of(says("half"), says("ok")), "ok"],
    ["a Promise of an Observable", async () => of("half", "ok"), "ok"],
    [
      "an async iterable",
      async function* () {
        yield* ["half", "ok"];
      },
      "ok",
    ],
    ["a string", () => "ok", "ok"],
    ["nothing", () => undefined, ""],
    ["a number", () => 0, "0"],
    ["data", () => ({ path: "a", content: "b" }), '{"path":"a","content":"b"}'],
    ["a map of sets", () => new Map([["a", new Set([1n])]]), '{"a":["1"]}'],
    ["an error within data", () => ({ failed: [new Error("No")] }), '{"failed":["No"]}'],
    ["an array", () => [1, 2], "[1,2]"],
    ["content as a string", () => ({ content: "ok" }), "ok"],
    ["an unknown block", () => ({ content: [{ type: "link" }] }), '{"type":"link"}'],
    ["isError", () => ({ ...says("No"), isError: true }), "!No"],
    ["an Error", () => new Error("No"), "!No"],
    ["an empty Observable", () => EMPTY, "!The tool finished without a result."],
    [
      "an Observable that errors",
      () =>
        concat(
          of("half"),
          throwError(() => new Error("No")),
        ),
      "!No",
    ],
    ["a rejection", () => Promise.reject(new Error("No")), "!No"],
    ["a thrown string", throws("No"), "!No"],
    ["a thrown object", throws({ status: 7 }), '!{"status":7}'],
    ["a thrown undefined", throws(undefined), "!Unknown error"],
  ])("reaches the model when it is %s", async (_, execute, expected) => {
    const run = callOnce(tool("t", execute));
    await settle();
    expect(resultsOf(run)).toEqual([expected]);
    expect(run.requests).toHaveLength(2);
  });

  it("can be written as JSON even with cycles and big integers in its details", () => {
    const details = {
      big: 1n,
      at: new Date(0),
      socket: new (class {
        self = this;
      })(),
    };
    details.self = details;
    const { messages } = JSON.parse(JSON.stringify(endOf(callOnce(tool("t", () => ({ content: [], details }))))));
    expect(messages[2].details).toEqual({
      big: "1",
      at: new Date(0).toJSON(),
      socket: "[Unserializable]",
      self: "[Circular]",
    });
  });

  it("never alters an event by changing its arguments, its update or its result", () => {
    const result = { ...says("1"), details: { steps: [1] } };
    let updateLater;
    const execute = (_id, args, _signal, onUpdate) => {
      args.list.push("mine");
      onUpdate(result);
      result.content[0].text = "2";
      result.details.steps.push(2);
      updateLater = onUpdate;
      return result;
    };
    const run = start(
      [[toolCall("t", { list: [] }), toolCall("wait")]],
      [tool("t", execute), tool("wait", () => NEVER)],
    );
    result.details.steps.push(3);
    updateLater(result);
    expect(run.events.filter(({ toolName }) => toolName === "t")).toMatchObject([
      { args: { list: [] } },
      { args: { list: [] }, partialResult: { ...says("1"), details: { steps: [1] } } },
      { result: { ...says("2"), details: { steps: [1, 2] } } },
    ]);
  });

  it("ends the run only when every result of the turn says terminate", () => {
    const tools = [tool("stop", () => ({ content: [], terminate: true })), tool("go", () => "ok")];
    const run = start([[toolCall("stop"), toolCall("go")], [toolCall("stop"), toolCall("stop")], "Unused"], tools);
    expect(run.requests).toHaveLength(2);
    expect(run.completed).toBe(true);
  });
});

describe("calls that must not run", () => {
  const parameters = { type: "object", properties: { n: { type: "number" } } };

  it.each([
    ["an unknown tool", toolCall("nope"), /^!Tool nope not found. Available tools: t\./],
    ["broken arguments", toolCall("t", '{"n": 1'), /^!The tool was not run.*not valid JSON/],
    ["arguments against the schema", toolCall("t", { n: "1" }), /^!Invalid arguments for tool t:\n- n: /],
    ["a reply cut by the token limit", { content: toolCall("t", { n: 1 }), stopReason: "length" }, /^!.*token limit/],
  ])("get an error result, and the loop goes on: %s", (_, response, expected) => {
    const execute = jest.fn();
    const run = start([response, "Done"], [tool("t", execute, { parameters })]);
    expect(resultsOf(run)).toEqual([expect.stringMatching(expected)]);
    expect([execute.mock.calls.length, run.requests.length]).toEqual([0, 2]);
  });

  it("do not stop the other calls of the turn", () => {
    const tools = [tool("bad", throws(new Error("No"))), tool("good", () => "ok")];
    const run = start([[toolCall("bad"), toolCall("nope"), toolCall("good")], "Done"], tools);
    expect(resultsOf(run)).toEqual(["!No", expect.stringContaining("not found"), "ok"]);
    expect(toolLabels(run).join(" ")).toBe("bad_start nope_start nope_end good_start bad_end good_end");
  });

  it("are judged after prepareArguments, and the tool gets the schema's output", async () => {
    const fields = {
      parameters: z.object({ n: z.number().refine(async (n) => n > 0), unit: z.string().default("m") }),
      prepareArguments: ({ n }) => ({ n: Number(n), unit: undefined }),
    };
    const run = callOnce(
      tool("t", (_id, { n, unit }) => `${n + 1}${unit}`, fields),
      { n: "1" },
    );
    await settle();
    expect(resultsOf(run)).toEqual(["2m"]);
  });
});

describe("scheduling", () => {
  const tools = [takes("a", 6), takes("b", 2), takes("c", 8)];

  it.each([
    ["together", {}, "                                  --b---a-(c|)"],
    ["two at a time", { toolConcurrency: 2 }, "         --b---a---(c|)"],
    ["one by one", { toolExecution: "sequential" }, "   ------a-b-------(c|)"],
  ])("runs calls %s", (_, config, expected) => {
    marbles(({ expectObservable }) => expectObservable(ends$(tools, config)).toBe(expected));
  });

  it("runs the whole turn one by one when one of its tools asks for that", () => {
    marbles(({ expectObservable }) => {
      expectObservable(ends$([takes("a", 3), takes("b", 2, { executionMode: "sequential" })])).toBe("---a-(b|)");
    });
  });

  it("puts results in call order, whatever order they finish in", () => {
    marbles(({ flush }) => {
      const run = start([tools.map(({ name }) => toolCall(name)), "Done"], tools);
      flush();
      expect(resultsOf(run)).toEqual(["a", "b", "c"]);
    });
  });

  it("drains thousands of synchronous calls that waited for a slot", () => {
    const gate = new Subject();
    const calls = [toolCall("gate"), ...Array.from({ length: 2000 }, () => toolCall("t"))];
    const run = start([calls, "Done"], [tool("gate", () => gate), tool("t", () => "ok")], { toolConcurrency: 1 });
    gate.next("ok");
    gate.complete();
    expect(resultsOf(run)).toEqual(calls.map(() => "ok"));
  });
});

describe("stopping a tool", () => {
  it("times it out, with its own limit over the default, and aborts only its signal", () => {
    marbles(({ cold, expectSubscriptions, flush }) => {
      const work = cold("-");
      const signals = {};
      const spy = (name, output, fields) =>
        tool(name, (_id, _args, signal) => ((signals[name] = signal), output), fields);
      const tools = [spy("slow", work), spy("patient", cold("9ms (x|)"), { timeoutMs: Infinity }), spy("quick", "ok")];
      const run = start([tools.map(({ name }) => toolCall(name)), "Done"], tools, { toolTimeoutMs: 5 });
      expectSubscriptions(work.subscriptions).toBe("^----!");
      flush();
      expect(resultsOf(run)).toEqual(["!Tool slow timed out after 5 ms.", "x", "ok"]);
      expect(Object.values(signals).map(({ aborted }) => aborted)).toEqual([true, false, false]);
    });
  });

  it("ends the run at an abort without waiting, and answers every call", () => {
    const controller = new AbortController();
    const deaf = jest.fn(() => new Promise(() => {}));
    const calls = [toolCall("quick"), toolCall("deaf"), toolCall("deaf")];
    const config = { signal: controller.signal, toolExecution: "sequential" };
    const run = start([calls, "Unused"], [tool("quick", () => "ok"), tool("deaf", deaf)], config);
    let abortedAtEnd;
    run.run$.subscribe(({ type }) => type === "agent_end" && (abortedAtEnd = deaf.mock.calls[0][2].aborted));
    controller.abort();
    expect(resultsOf(run)).toEqual(["ok", "!The call was aborted.", "!The call was aborted."]);
    expect([abortedAtEnd, deaf.mock.calls.length, run.requests.length]).toEqual([true, 1, 1]);
  });

  it("cancels the tool and its timer when the last subscriber leaves", () => {
    marbles(({ cold, expectObservable, expectSubscriptions, flush }) => {
      const work = cold("-----(x|)");
      const execute = jest.fn(() => work);
      expectObservable(ends$([tool("t", execute, { timeoutMs: 1000 })]), "^--!").toBe("");
      expectSubscriptions(work.subscriptions).toBe("^--!");
      flush();
      expect(execute.mock.calls[0][2].aborted).toBe(true);
      expectObservable(of("x")).toBe("---(x|)");
    });
  });
});

describe("tool hooks", () => {
  it("lets beforeToolCall see the call and block it", () => {
    const execute = jest.fn();
    const beforeToolCall = jest.fn(() => ({ block: true, reason: "Not here.", terminate: true }));
    const run = callOnce(tool("t", execute), { n: 1 }, { beforeToolCall });
    const { messages } = endOf(run);
    expect(beforeToolCall.mock.calls[0][0]).toMatchObject({
      assistantMessage: messages[1],
      toolCall: { name: "t" },
      args: { n: 1 },
      context: { messages: messages.slice(0, 2) },
    });
    expect([resultsOf(run), execute.mock.calls.length, run.requests.length]).toEqual([["!Not here."], 0, 1]);
  });

  it("lets afterToolCall replace the fields that it names", () => {
    const afterToolCall = ({ isError }) => (isError ? { isError: false } : { ...says("***"), details: undefined });
    const tools = [tool("secret", () => ({ ...says("key"), details: 1 })), tool("bad", throws("No"))];
    const run = start([[toolCall("secret"), toolCall("bad")], "Done"], tools, { afterToolCall });
    expect(resultsOf(run)).toEqual(["***", "No"]);
    expect(endOf(run).messages[2].details).toBe(1);
  });

  it.each([
    ["beforeToolCall", 0],
    ["requestApproval", 0],
    ["afterToolCall", 1],
  ])("gives an error result, and nothing of the tool's, when %s throws", (hook, runs) => {
    const execute = jest.fn(() => "secret");
    const run = callOnce(
      tool("t", execute, { needsApproval: true }),
      {},
      { requestApproval: () => true, [hook]: throws("No") },
    );
    expect([resultsOf(run), execute.mock.calls.length]).toEqual([["!No"], runs]);
  });
});

describe("approval", () => {
  const guarded = (execute, fields) => tool("t", execute, { needsApproval: true, ...fields });

  it("shows the pending request as plain data, and runs the other calls meanwhile", () => {
    const answer = new Subject();
    const requestApproval = jest.fn(() => answer);
    const tools = [guarded(() => "ran"), tool("free", () => "ok")];
    const run = start([[toolCall("t", { n: 1 }, "id"), toolCall("free")], "Done"], tools, { requestApproval });
    const request = { toolCallId: "id", toolName: "t", args: { n: 1 } };
    expect(requestApproval.mock.calls[0][0]).toEqual(request);
    expect(run.events.find(({ approval }) => approval)).toMatchObject({ ...request, approval: "pending" });
    answer.next(true);
    expect(toolLabels(run).join(" ")).toBe("t_start free_start t_pending free_end t_approved t_end");
    expect(resultsOf(run)).toEqual(["ran", "ok"]);
  });

  it("can be answered by a subscriber as it sees the request", () => {
    const answer = new Subject();
    const seen = [];
    toolEvents$([guarded(() => "ran")], { requestApproval: () => answer }).subscribe((event) => {
      if (event.toolName) seen.push(label(event));
      if (event.approval === "pending") answer.next({ approved: true });
    });
    expect(seen).toEqual(["t_start", "t_pending", "t_approved", "t_end"]);
  });

  it.each([
    ["no one to ask", undefined, /no one to ask/],
    ["a denial", () => ({ approved: false, reason: "Too risky." }), /denied.*Too risky/],
    ["no answer", () => EMPTY, /denied/],
    ["an answer that is merely truthy", () => "no", /denied/],
  ])("does not run the tool with %s", (_, requestApproval, expected) => {
    const execute = jest.fn();
    const run = callOnce(guarded(execute), {}, { requestApproval });
    expect(resultsOf(run)[0]).toMatch(expected);
    expect([toolLabels(run), execute.mock.calls.length, run.requests.length]).toEqual([["t_start", "t_denied"], 0, 2]);
  });

  it("asks only about the calls that a needsApproval function picks", () => {
    const needsApproval = ({ n }) => n > 1;
    const run = start(
      [[toolCall("t", { n: 1 }), toolCall("t", { n: 2 })], "Done"],
      [guarded(() => "ran", { needsApproval })],
    );
    expect(resultsOf(run)).toEqual(["ran", expect.stringContaining("needs approval")]);
  });

  it("withdraws the question at an abort, and ignores a late yes", async () => {
    const controller = new AbortController();
    const execute = jest.fn();
    let approve;
    const requestApproval = jest.fn(() => new Promise((resolve) => (approve = resolve)));
    callOnce(guarded(execute), {}, { requestApproval, signal: controller.signal });
    approve(true);
    controller.abort();
    await settle();
    expect(requestApproval.mock.calls[0][1].aborted).toBe(true);
    expect(execute).not.toHaveBeenCalled();
  });

  it("does not count the wait against the time-out", () => {
    marbles(({ cold, expectObservable }) => {
      const requestApproval = () => cold("------y", { y: true });
      const slow = takes("t", 2, { needsApproval: true, timeoutMs: 3 });
      const failed$ = toolEvents$([slow], { requestApproval }).pipe(
        filter(({ type }) => type === "tool_execution_end"),
        map(({ isError }) => isError),
      );
      expectObservable(failed$).toBe("--------(n|)", { n: false });
    });
  });
});
