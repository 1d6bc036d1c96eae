import { agentLoop, EMPTY_STATE, reduceState, textOf, toSessionEvents, toState } from "rx-assistant/operators";
import { createFaux, cutAfter, toolCall } from "rx-assistant/testing";
import { of } from "rxjs";
import { inVirtualTime, lines, tool } from "../support/sessions.js";

function statesOf(responses, ...operators) {
  const tools = [tool("t", () => of("half", "whole"))];
  const states = [];
  agentLoop("go", { messages: [], tools }, createFaux({ responses, chunkSize: 1 }))
    .pipe(...operators)
    .subscribe((state) => states.push(state));
  return states;
}

const distinct = (values) => values.filter((value, index) => value !== values[index - 1]);

describe("toState", () => {
  it("emits only when something changed, and releases its source", () => {
    inVirtualTime(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold("-A-T-A-z---A", {
        A: { type: "agent_start" },
        T: { type: "turn_start" },
        z: { type: "agent_settled" },
      });
      const lifetime = "   ^--------!";
      const expected = "   -r-----i--";
      expectObservable(source.pipe(toState()), lifetime).toBe(expected, {
        r: { ...EMPTY_STATE, status: "running" },
        i: EMPTY_STATE,
      });
      expectSubscriptions(source.subscriptions).toBe(lifetime);
    });
  });

  it.each([
    ["agent", []],
    ["session", [toSessionEvents()]],
  ])("follows the text, tools, status and usage of %s events", (_layer, operators) => {
    const usage = { input: 10, output: 2 };
    const states = statesOf(
      [
        { content: toolCall("t"), usage },
        { content: "Hi", usage },
      ],
      ...operators,
      toState(),
    );
    expect(distinct(states.map(({ status }) => status))).toEqual(["running", "idle"]);
    expect(distinct(states.map((state) => textOf(state.streamingMessage ?? { content: "" })))).toEqual([
      "",
      "H",
      "Hi",
      "",
    ]);
    expect(
      distinct(states.map(({ runningTools: [tool] }) => tool && textOf(tool.partialResult ?? { content: "" }))),
    ).toEqual(["", "half", "whole", undefined]);
    expect(lines(states.at(-1).messages)).toEqual(["user: go", "assistant:", "toolResult: whole", "assistant: Hi"]);
    expect(states.at(-1)).toMatchObject({ usage: { input: 20, output: 4, totalTokens: 24 }, contextTokens: 12 });
  });

  it("starts from a given state, and never touches the history for a delta", () => {
    const old = { role: "user", content: "old" };
    const states = statesOf(["A longer answer"], toState({ messages: [old] }));
    expect(states.every(({ messages }) => messages[0] === old)).toBe(true);
    expect(new Set(states.filter((state) => state.streamingMessage).map(({ messages }) => messages)).size).toBe(1);
  });

  it("keeps a failed response that is not retried, and its error until the next run", () => {
    const failed = statesOf([cutAfter(2, "Half")], toSessionEvents(), toState()).at(-1);
    expect(failed.errorMessage).toBe(failed.messages[1].errorMessage);
    const next = reduceState(failed, { type: "agent_start" });
    expect([lines(next.messages), next.errorMessage]).toEqual([["user: go", "assistant: Ha"], undefined]);
  });

  it("ignores an event of a type that it does not know", () => {
    expect(reduceState(EMPTY_STATE, { type: "from_the_future" })).toBe(EMPTY_STATE);
  });
});
