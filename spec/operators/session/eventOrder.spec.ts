import { rateLimit, toolCall } from "rx-assistant/testing";
import { asyncScheduler } from "rxjs";
import { frames, LETTERS, toTypes } from "../../support/sessionMarbles.js";
import { inVirtualTime, openSession, tool } from "../../support/sessions.js";

describe("a session", () => {
  it("emits all 23 types, each at its time", () => {
    const expected = {
      0: "  n l e",
      100: "AT Mm Muuum X",
      150: "q",
      200: "p x Mm t q T Mm Mm ta R",
      300: "AT Muuum r ta z",
      400: "C S",
      500: "g s c",
      600: "b",
      700: "e",
      800: "|",
    };
    expect([...new Set(Object.values(expected).join("").match(/\w/g))].sort()).toEqual(Object.keys(LETTERS).sort());

    inVirtualTime(({ cold, expectObservable, expectSubscriptions }) => {
      const progress = cold("100ms (a|)", { a: "done" });
      const output = cold("a 99ms (b|)", { a: "README.md", b: { exitCode: 0 } });
      const { session } = openSession([toolCall("work"), rateLimit(), "Answer", rateLimit(), "Summary"], {
        tools: [tool("work", () => progress)],
        shell: () => output,
        retry: { baseDelayMs: 100, jitter: 0 },
      });
      expectObservable(session.events$.pipe(toTypes())).toBe(frames(expected), LETTERS);
      expectSubscriptions(progress.subscriptions).toBe("100ms ^ 99ms !");
      expectSubscriptions(output.subscriptions).toBe("600ms ^ 99ms !");

      const at = (frame, action) => asyncScheduler.schedule(action, frame);
      at(0, () => session.setName("Trip"));
      at(0, () => session.setThinkingLevel("low"));
      at(0, () => session.appendEntry("bookmark"));
      at(100, () => session.prompt("go"));
      at(150, () => session.steer("faster"));
      at(400, () => session.compact());
      at(600, () => session.bash("ls"));
      at(800, () => session.close());
    });
  });

  it("goes on when its subscribers leave, and shows a late one the state but no past events", () => {
    inVirtualTime(({ expectObservable }) => {
      const { session } = openSession([{ content: "ok", delayMs: 100 }]);
      expectObservable(session.events$.pipe(toTypes()), "^ 49ms !").toBe(frames({ 0: "AT Mm" }), LETTERS);
      expectObservable(session.events$.pipe(toTypes()), "60ms ^").toBe(frames({ 100: "Muuum ta z" }), LETTERS);
      expectObservable(session.state$, "200ms ^").toBe("200ms s", { s: expect.objectContaining({ status: "idle" }) });
      asyncScheduler.schedule(() => session.prompt("go"));
    });
  });
});
