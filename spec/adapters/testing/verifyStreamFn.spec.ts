import { defer, EMPTY, filter, from, map, NEVER } from "rxjs";
import { lazyStream, stream, withRetry } from "rx-assistant";
import { createFaux, verifyStreamFn } from "rx-assistant/testing";
import { LOOPBACK_APIS, startLoopback } from "rx-assistant/testing/server";

const patient = { timeoutMs: 20_000 };
const wrapping = (wrap) => (script) => {
  const faux = createFaux({ ...script, intervalMs: 1 });
  return { ...faux, streamFn: wrap(faux.streamFn) };
};
/** Wrappers that pass the lawful stream, or the scripted response, through `change`. */
const changingStream = (change) =>
  wrapping(
    (inner) =>
      (...request) =>
        change(inner(...request)),
  );
const changingReply = (change) => (script) => createFaux({ responses: () => change(script.responses()) });
const withOptions = (change) =>
  wrapping((inner) => (model, context, options) => inner(model, context, change(options)));

describe("verifyStreamFn", () => {
  it("passes the faux provider and withRetry", async () => {
    expect(await verifyStreamFn(createFaux, patient)).toHaveLength(13);
    expect(await verifyStreamFn(wrapping(withRetry), patient)).toHaveLength(13);
  });

  it.each(LOOPBACK_APIS)("passes stream on %s", async (api) => {
    const checks = await verifyStreamFn(async (script) => {
      const server = await startLoopback(script);
      const streamFn = (model, context, options) => stream(model, context, { ...options, apiKey: "made-up-key" });
      return { ...server, model: server.model(api), streamFn };
    }, patient);
    expect(checks).toHaveLength(13);
  });

  it("runs the checks that take any answer on a provider that cannot be scripted", async () => {
    expect(await verifyStreamFn(createFaux({ responses: () => "Anything" }), patient)).toHaveLength(8);
  });

  // prettier-ignore
  it.each([
    ["follows the protocol: Event", changingStream((events) => events.pipe(filter(({ type }) => type !== "text_end")))],
    ["follows the protocol: it failed: boom", changingReply(() => new Error("boom"))],
    ["follows the protocol: boom", wrapping(() => () => { throw new Error("boom"); })],
    ["follows the protocol: it did not return an Observable", changingStream(async (events) => events)],
    ["leaves the context unchanged: the context was changed", wrapping((inner) => (model, context, options) => (context.messages.push(context.messages[0]), inner(model, context, options)))],
    ["from result(): it is not an AssistantMessageEventStream", changingStream((events) => defer(() => events))],
    ["from result(): result() differs", changingStream((events) => Object.assign(events, { result: async () => ({}) }))],
    ["from result(): result$ differs", changingStream((events) => { const result = events.result(); return Object.assign(events, { result: () => result, result$: from([{}]) }); })],
    ["for await: the loop did not end with done", changingStream((events) => Object.assign(events, { async *[Symbol.asyncIterator]() {} }))],
    ["late ones too: subscribers got different messages", wrapping((inner) => (...request) => defer(() => inner(...request)))],
    ["late ones too: it made 2 requests", wrapping((inner) => (...request) => (inner(...request).result(), inner(...request)))],
    ["once its signal is aborted: its stopReason is stop", withOptions(() => ({}))],
    ["once its signal is aborted: it made a request", wrapping((inner) => (model, context, options) => (inner(model, context).subscribe(), inner(model, context, options)))],
    ["when its signal is: its stopReason is error", withOptions(() => ({}))],
    ["subscriber leaves: the content so far was lost", changingStream((events) => Object.assign(events, { result: async () => ({ stopReason: "aborted", content: [] }) }))],
    ["waits for its first consumer: it made a request", changingStream((events) => (events.subscribe(), events))],
    ["delivers text and tool calls: it gave", changingReply((reply) => (Array.isArray(reply) ? reply.slice(0, -1) : reply))],
    ["reports the token limit: its stopReason is stop", changingReply((reply) => (reply.stopReason ? reply.content : reply))],
    ["refusal as a value: its errorMessage lacks", changingReply((reply) => (reply.errorMessage ? new Error("Failed") : reply))],
    ["refusal as a value: its failure.kind is unknown", changingReply((reply) => (reply.errorMessage ? new Error(reply.errorMessage) : reply))],
    ["refusal as a value: The stream breaks the rule \"no-error\"", changingStream((events) => events.pipe(map((event) => { if (event.type === "error") throw new Error("No"); return event; })))],
    ["content so far: its stopReason is stop", changingReply((reply) => (reply.afterDeltas ? "Hello" : reply))],
    ["content so far: its text is \"\"", changingReply((reply) => (reply.afterDeltas ? new Error("Cut") : reply))],
  ])("reports: %s", async (report, connect) => {
    await expect(verifyStreamFn(stoppingStalls(connect), patient)).rejects.toThrow(report);
  });

  it("reports a request that is left running, and a stream that never ends", async () => {
    const leaking = wrapping(
      (inner) => (model, context, options) =>
        lazyStream(
          model,
          () => {
            const events = inner(model, context);
            events.subscribe();
            return events;
          },
          options,
        ),
    );
    const report = await verifyStreamFn(leaking, { timeoutMs: 1000 }).catch(({ message }) => message);
    expect(report).toContain("when its signal is: the request to the backend was left running");
    expect(report).toContain("subscriber leaves: the request to the backend was left running");
    await expect(
      verifyStreamFn(
        changingStream(() => NEVER),
        { timeoutMs: 10 },
      ),
    ).rejects.toThrow("within 10 ms");
  });

  it("closes each backend, whatever happens", async () => {
    const close = jest.fn();
    await expect(
      verifyStreamFn((script) => ({ ...createFaux(script), streamFn: () => EMPTY, close })),
    ).rejects.toThrow();
    expect(close).toHaveBeenCalledTimes(13);
  });
});

// A broken wrapper would sit out the time limit on a backend that stalls, so here the backend fails instead.
function stoppingStalls(connect) {
  const ending = (reply) => (reply.stall ? { content: reply.content, errorMessage: "Gave up." } : reply);
  return ({ responses }) => {
    const { requests, ...subject } = connect({ responses: () => ending(responses()) });
    return responses().stall ? subject : { ...subject, requests };
  };
}
