/** The same tests for each runner and environment. The caller loads the modules in its own way. */
module.exports = function kitTests({ it, expect }, { lastValueFrom, toArray }, rx, kit) {
  expect.extend(kit.matchers);
  const tools = [{ name: "time", description: "The time", parameters: { type: "object" }, execute: () => "12:00" }];

  it("runs a tool turn and a retry in virtual time", () => {
    const faux = kit.createFaux({ responses: [kit.toolCall("time"), kit.rateLimit(60_000), "Noon"] });
    const resume = (messages) => rx.agentLoop([], { messages, tools }, faux);
    kit.runMarbles(({ expectObservable }) => {
      const run$ = rx.agentLoop("Time?", { messages: [], tools }, faux).pipe(rx.toSessionEvents({ resume }));
      expectObservable(run$).toBe(kit.atFrames({ 0: "ATUuM<j>mXxOotTMetaR", 60_000: "ATM[w]mrtaz|" }));
    });
  });

  it("fails a diagram that is wrong", () => {
    const test = ({ cold, expectObservable }) => expectObservable(cold(...kit.streamMarbles("s[w"))).toBe("s[]");
    expect(() => kit.runMarbles(test)).toThrow("Expected ] (text_end) at frame 2");
    expect(kit.eventsOf("stream", "s[w")).not.toFollowProtocol();
  });

  it("records, replays and matches", async () => {
    const run$ = rx.agentLoop("Hi", { messages: [] }, kit.createFaux({ responses: ["Hello"] }));
    const events = await lastValueFrom(kit.replay(await lastValueFrom(run$.pipe(kit.toRecording()))).pipe(toArray()));
    expect(events).toFollowProtocol("agent");
    expect(events).toMatchDiagram("ATUuM[ww]mta");
  });

  it("runs the conformance suite", async () => {
    expect(await kit.verifyStreamFn(kit.createFaux)).toContain("follows the protocol");
  });
};
