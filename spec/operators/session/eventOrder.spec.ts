import { atFrames, rateLimit, runMarbles, toolCall } from "rx-assistant/testing";
import { asyncScheduler } from "rxjs";
import { openSession, tool } from "../../support/sessions.js";

describe("a session", () => {
  it("emits all 23 types, each at its time", () => {
    const expected = {
      0: "  i l n",
      100: "AT Uu M<j>m X",
      150: "q",
      200: "p x Oo t q T Uu Me ta R",
      300: "AT M[w]m r ta z",
      400: "C S",
      500: "Y y c",
      600: "$",
      700: "n",
      800: "|",
    };
    const types = new Set();

    runMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const progress = cold("100ms (a|)", { a: "done" });
      const output = cold("a 99ms (b|)", { a: "README.md", b: { exitCode: 0 } });
      const { session } = openSession([toolCall("work"), rateLimit(), "Answer", rateLimit(), "Summary"], {
        tools: [tool("work", () => progress)],
        shell: () => output,
        retry: { baseDelayMs: 100, jitter: 0 },
      });
      expectObservable(session.events$).toBe(atFrames(expected));
      expectSubscriptions(progress.subscriptions).toBe("100ms ^ 99ms !");
      expectSubscriptions(output.subscriptions).toBe("600ms ^ 99ms !");

      session.events$.subscribe(({ type }) => types.add(type));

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
    expect(types.size).toBe(23);
  });

  it("goes on when its subscribers leave, and shows a late one the state but no past events", () => {
    runMarbles(({ expectObservable }) => {
      const { session } = openSession([{ content: "ok", delayMs: 100 }]);
      expectObservable(session.events$, "^ 49ms !").toBe(atFrames({ 0: "AT Uu" }));
      expectObservable(session.events$, "60ms ^").toBe(atFrames({ 100: "M[w]m ta z" }));
      expectObservable(session.state$, "200ms ^").toBe("200ms s", { s: expect.objectContaining({ status: "idle" }) });
      asyncScheduler.schedule(() => session.prompt("go"));
    });
  });
});
