import { agentLoop, buildStream, createAssistantMessageEventStream, lazyStream, textOf, withRetry } from "rx-assistant";
import { filter, from, map, Observable, Subject, takeUntil } from "rxjs";
import { emptyMessage } from "../../lib/MessageDraft.js";
import { settle } from "../support/agent.js";
import { answerOf, model, watch } from "../support/building.js";

/** Two text blocks from a provider that changes one message in place, and shows it through `view`. */
function* mutating(view = (message) => message) {
  const message = { ...emptyMessage(model), usage: { output: 0 } };
  yield { type: "start", partial: view(message) };
  for (const [contentIndex, deltas] of ["ab", "cd"].entries()) {
    message.content.push({ type: "text", text: "" });
    yield { type: "text_start", contentIndex, partial: view(message) };
    for (const delta of deltas) {
      message.content[contentIndex].text += delta;
      message.usage.output++;
      yield { type: "text_delta", contentIndex, delta, partial: view(message) };
    }
    yield { type: "text_end", contentIndex, content: deltas, partial: view(message) };
  }
  yield { type: "done", reason: "stop", message: { ...message, stopReason: "stop" } };
}

const WRAPPERS = {
  lazyStream: (events) => lazyStream(model, () => events),
  "push, before the first consumer": (events) => {
    const stream = createAssistantMessageEventStream();
    for (const event of events) stream.push(event);
    return stream;
  },
  agentLoop: (events) =>
    agentLoop("Hi", { messages: [] }, { model, streamFn: () => events }).pipe(
      map((event) => event.assistantMessageEvent),
      filter(Boolean),
    ),
};

describe.each(Object.entries(WRAPPERS))("a source that changes its partial in place, through %s", (_name, wrap) => {
  it.each([
    ["the message itself", (message) => message],
    ["a new message", (message) => ({ ...message })],
    ["a new array", (message) => ({ ...message, content: [...message.content] })],
  ])("gives snapshots that never change when it sends %s", (_view, view) => {
    const partials = watch(wrap(mutating(view)))
      .events.filter(({ type }) => type.startsWith("text_"))
      .map(({ partial }) => partial);

    expect(partials.map(textOf)).toEqual(["", "a", "ab", "ab", "ab", "abc", "abcd", "abcd"]);
    expect(partials.map(({ usage }) => usage.output)).toEqual([0, 1, 2, 2, 2, 3, 4, 4]);
    expect(partials.at(-1).content[0]).toBe(partials[2].content[0]);
  });
});

describe("a source that makes snapshots itself", () => {
  it("has its events passed on untouched from the first delta", () => {
    const events = structuredClone(answerOf("a", "b"));
    const seen = watch(lazyStream(model, () => events));
    expect(seen.events).toEqual(events);
    events.slice(2).forEach((event, index) => expect(seen.events[index + 2]).toBe(event));
  });

  it("has none copied if it is one of ours, however it is wrapped", () => {
    const inner = buildStream(model, (builder) => {
      builder.endBlock(builder.startThinking({ redacted: true }));
      builder.done("stop");
    });
    const { events } = watch(withRetry(() => inner.pipe(map((event) => event)))(model, { messages: [] }));
    expect(events).toHaveLength(4);
    watch(inner).events.forEach((event, index) => expect(events[index]).toBe(event));
  });
});

describe("an async iterable", () => {
  const silent = (close) => ({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}), return: close }) });

  it("is closed by unsubscribing while it is silent, even if closing fails", async () => {
    const close = jest.fn(() => Promise.reject(new Error("boom")));
    watch(lazyStream(model, () => silent(close))).subscription.unsubscribe();
    await settle();
    expect(close).toHaveBeenCalledTimes(1);
  });
});

describe("a source whose teardown throws", () => {
  const boom = () => {
    throw new Error("boom");
  };

  it("still gives its result", async () => {
    const source = new Observable((subscriber) => {
      queueMicrotask(() => answerOf("Hi").forEach((event) => subscriber.next(event)));
      return boom;
    });
    expect(textOf(await lazyStream(model, () => source).result())).toBe("Hi");
  });

  it("can still be cancelled", async () => {
    const stream = buildStream(model, () => boom);
    stream.subscribe().unsubscribe();
    expect((await stream.result()).stopReason).toBe("aborted");
  });
});

describe("a controller given as the signal", () => {
  it("is an error value, and the source is not started", async () => {
    const setup = jest.fn();
    const { errorMessage } = await lazyStream(model, setup, { signal: new AbortController() }).result();
    expect(errorMessage).toMatch(/must be an AbortSignal/);
    expect(setup).not.toHaveBeenCalled();
  });
});

describe("a provider that the application cuts short", () => {
  it("ends agentLoop as aborted, with the content so far", () => {
    const events$ = new Subject();
    const stop$ = new Subject();
    const seen = watch(agentLoop("Hi", { messages: [] }, { model, streamFn: () => events$.pipe(takeUntil(stop$)) }));
    from(answerOf("Hel").slice(0, 3)).subscribe((event) => events$.next(event));
    stop$.next();

    const { reason, messages } = seen.events.at(-1);
    expect([reason, messages[1].stopReason, textOf(messages[1])]).toEqual(["aborted", "aborted", "Hel"]);
  });
});
