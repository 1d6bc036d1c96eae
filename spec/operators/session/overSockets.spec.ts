import { setTimeout as sleep } from "node:timers/promises";
import { createSession, textOf } from "rx-assistant";
import { cutAfter, failure } from "rx-assistant/testing";
import { startLoopback } from "rx-assistant/testing/server";
import { gate, lines, STEADY } from "../../support/sessions.js";

let server;
afterEach(() => server.close());

async function open(options) {
  server = await startLoopback(options);
  return createSession({ model: server.model("anthropic-messages"), apiKey: "made-up-key", retry: STEADY });
}

describe("a session over a real socket", () => {
  it("makes one request for each attempt, and no more", async () => {
    const session = await open({ responses: () => failure("overloaded") });
    expect((await session.prompt("go")).failure.kind).toBe("overloaded");
    expect(server.requests).toHaveLength(4);
  });

  it("retries a connection that breaks in the middle of an answer, and shows the text once", async () => {
    const session = await open({ responses: [cutAfter(1, "Half an answer"), "A whole answer"] });
    await session.prompt("go");
    expect(lines(session.state.messages)).toEqual(["user: go", "assistant: A whole answer"]);
  });

  it("stops reading while a listener is behind, and loses nothing", async () => {
    const answer = "x".repeat(4_000_000);
    const session = await open({ responses: [answer], chunkSize: 1000 });
    const [reached, released] = [gate(), gate()];
    session.listen(({ type }) => {
      if (type !== "message_update") return;
      reached.open();
      return released.promise;
    });
    const result = session.prompt("go");
    await reached.promise;
    await sleep(200);
    expect(textOf(session.state.streamingMessage).length).toBeLessThan(200_000);
    released.open();
    expect(textOf(await result) === answer).toBe(true);
  });
});
