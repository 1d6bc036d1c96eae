import { concatWith, EMPTY, from, lastValueFrom, map, take, throwError, timer, toArray } from "rxjs";
import { agentLoop, toClientMessages, toSessionEvents, toState, toText, toWire } from "rx-assistant";
import { createFaux, cutAfter, findViolation, toolCall } from "rx-assistant/testing";
import { toClientEvents } from "../../../adapters/runs/toClientEvents.js";
import { collect } from "../wire/randomResponse.js";

const forClient = (source) => collect(source.pipe(toClientEvents(() => {})));

describe("toClientEvents", () => {
  describe.each(["parallel", "sequential"])("on a run with %s tools, approvals and a retry", (toolExecution) => {
    it.each([
      ["errors", throwError(() => new Error("It broke."))],
      ["completes", EMPTY],
    ])("is lawful wherever its source %s", async (_how, ending) => {
      const faux = createFaux({
        responses: [[toolCall("pay"), toolCall("pay")], cutAfter(1, "A false start"), "Done"],
      });
      const tools = [{ name: "pay", description: "", parameters: {}, needsApproval: true, execute: () => "Paid" }];
      const config = { ...faux, toolExecution, requestApproval: () => timer(0).pipe(map(() => true)) };
      const loop = (prompts, messages) => agentLoop(prompts, { messages, tools }, config);
      const retries = { resume: (messages) => loop([], messages), retry: { baseDelayMs: 1 } };
      const events = await lastValueFrom(loop("Go", []).pipe(toSessionEvents(retries), toArray()));

      for (let count = 0; count <= events.length; count++) {
        const violation = findViolation(forClient(from(events).pipe(take(count), concatWith(ending))), "session");
        expect(violation && `After ${count} (${events[count - 1]?.type}): ${violation.message}`).toBeUndefined();
      }
    });
  });

  it.each([
    ["toText", toText],
    ["toState", toState],
    ["toWire", toWire],
  ])("tells the server of a source that went through %s", (_name, view) => {
    const onError = jest.fn();
    const run = agentLoop("Hi", { messages: [] }, createFaux({ responses: ["Hello"] }));
    const events = collect(run.pipe(view(), toClientEvents(onError)));

    expect(events.at(-1).errorMessage).toBe("The run failed on the server.");
    expect(onError.mock.calls[0][0].message).toMatch(/as its events/);
  });

  it("ends a compaction that is cut off", () => {
    const events = forClient(from([{ type: "compaction_start", reason: "threshold" }]));

    expect(findViolation(events, "session")).toBeUndefined();
    expect(events[1]).toMatchObject({ type: "compaction_end", reason: "threshold", aborted: true });
  });

  it("keeps the system messages of Pi 1.x on the server", () => {
    const system = { role: "system", content: "Private instructions" };
    const run = agentLoop(
      [system, { role: "user", content: "Hi" }],
      { messages: [] },
      createFaux({ responses: ["Hello"] }),
    );
    const sent = JSON.stringify(forClient(run));

    expect(sent).toContain("Hello");
    expect(sent).not.toContain("Private");
    expect(toClientMessages([system])).toEqual([]);
  });
});
