import fc from "fast-check";
import { buildStream, createAssistantMessageEventStream, FailureError, lazyStream, textOf } from "rx-assistant";
import { concat, defer, EMPTY, firstValueFrom, from, map, NEVER, of, Subject, take, throwError } from "rxjs";
import { answerOf, inVirtualTime, model, watch } from "../support/building.js";

const whole = answerOf("Hel", "lo");
const opening = whole.slice(0, 3);

/** A stream whose builder the spec drives. */
function driven(options) {
  const run = { starts: 0, stops: 0 };
  const write = (builder, whenReady) => {
    Object.assign(run, { builder, whenReady, starts: run.starts + 1 });
    return () => run.stops++;
  };
  run.stream = buildStream(model, write, options);
  return run;
}

describe("errors are values", () => {
  const fail = () => {
    throw new Error("boom");
  };

  it.each([
    ["throws", fail, "", "boom"],
    ["rejects", async () => fail(), "", "boom"],
    ["returns nothing", () => undefined, "", "undefined"],
    ["is empty", () => EMPTY, "", "ended early"],
    ["errors", () => concat(opening, throwError(fail)), "Hel", "boom"],
    ["stops short", () => opening, "Hel", "ended early"],
    ["emits something else", () => [...opening, "text"], "Hel", "not an assistant message event"],
    [
      "throws in a generator",
      async function* () {
        yield* opening;
        fail();
      },
      "Hel",
      "boom",
    ],
  ])("a source that %s ends in one error event with the content so far", async (_name, setup, text, cause) => {
    const stream = lazyStream(model, setup);
    const seen = watch(stream);
    const message = await stream.result();

    expect(message).toMatchObject({ stopReason: "error", errorMessage: expect.stringContaining(cause), model: "m" });
    expect(textOf(message)).toBe(text);
    expect(seen.events.filter(({ type }) => type === "error")).toEqual([
      { type: "error", reason: "error", error: message },
    ]);
    expect(seen).toMatchObject({ completed: true, errors: [] });
  });

  it("keeps the kind of a FailureError", async () => {
    const error = new FailureError("rate_limit", "slow down", { status: 429, retryAfterMs: 5 });
    const { failure } = await lazyStream(model, () => throwError(() => error)).result();
    expect(failure).toEqual({ kind: "rate_limit", retryable: true, status: 429, retryAfterMs: 5 });
  });

  it("ends at the first terminal event, though the source goes on", () => {
    const seen = watch(lazyStream(model, () => concat(whole, whole, NEVER)));
    expect(seen).toMatchObject({ events: whole, completed: true });
  });

  it("supplies a missing start, and drops a second one", () => {
    expect(watch(lazyStream(model, () => of(whole.at(-1)))).types).toEqual(["start", "done"]);
    expect(watch(lazyStream(model, () => [whole[0], ...whole])).events).toEqual(whole);
  });
});

describe("events are immutable", () => {
  it("gives each event the message as of then, sharing the blocks that did not change", () => {
    const run = driven();
    const asEmitted = [];
    const { events } = watch(run.stream, (event) => asEmitted.push(JSON.parse(JSON.stringify(event))));
    const thought = run.builder.startThinking();
    run.builder.append(thought, "hm");
    const call = run.builder.startToolCall({ id: "a", name: "f" });
    for (const delta of ['{"list":[1,', '2],"s":"x', 'y"}']) run.builder.append(call, delta);
    run.builder.setUsage({ output: 3 });
    run.builder.done("stop");

    expect(events).toStrictEqual(asEmitted);
    expect(events[6].partial.content[0]).toBe(events[2].partial.content[0]);
    expect(events[6].partial.content[1].arguments.list).toBe(events[5].partial.content[1].arguments.list);
    expect(Object.isFrozen(events[6].partial)).toBe(false);
  });
});

describe("side effects happen once", () => {
  it("starts with the first consumer, of any kind, and never again", async () => {
    const run = driven();
    expect(run.starts).toBe(0);
    const result = run.stream.result();
    const [first, second] = [watch(run.stream), watch(run.stream)];
    run.builder.done("stop");

    expect(await firstValueFrom(run.stream.result$)).toBe(await result);
    expect(watch(run.stream).events).toEqual(first.events);
    expect(second.events).toEqual(first.events);
    expect(run).toMatchObject({ starts: 1, stops: 1 });
  });

  it("gives a late subscriber each block's deltas merged, then goes live", () => {
    const run = driven();
    watch(run.stream);
    const [a, b] = [run.builder.startText(), run.builder.startText()];
    for (const letter of "xyz") [a, b].forEach((block) => run.builder.append(block, letter + block));
    const late = watch(run.stream);
    run.builder.append(a, "!");

    expect(late.events.map(({ type, delta }) => delta ?? type)).toEqual([
      "start",
      "text_start",
      "text_start",
      "x0y0z0",
      "x1y1z1",
      "!",
    ]);
  });

  it("gives a late subscriber the same text as an early one, however blocks and other changes interleave", () => {
    const steps = fc.array(fc.tuple(fc.nat(9), fc.nat(), fc.constantFrom("a", "b", "ab", "")), { maxLength: 40 });
    const deltasOf = ({ events }, index) =>
      events.map(({ contentIndex, delta = "" }) => (contentIndex === index ? delta : "")).join("");
    const property = fc.property(steps, (given) => {
      const run = driven();
      const watchers = [watch(run.stream)];
      const { builder } = run;
      const written = [""];
      builder.startText();
      for (const [kind, pick, text] of given) {
        const index = pick % written.length;
        if (kind === 0) written[builder[["startText", "startThinking", "startToolCall"][pick % 3]]({})] = "";
        else if (kind === 1) watchers.push(watch(run.stream));
        else if (kind === 2) builder.setUsage({ output: pick });
        else {
          builder.append(index, text);
          written[index] += text;
        }
      }
      builder.done("stop");
      watchers.push(watch(run.stream));
      for (const watcher of watchers) expect(written.map((_, index) => deltasOf(watcher, index))).toEqual(written);
      builder.message.content.forEach(({ text, thinking }, index) => {
        if ((text ?? thinking) !== undefined) expect(text ?? thinking).toBe(written[index]);
      });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("makes a request for each subscription under defer", () => {
    const setup = jest.fn(() => whole);
    const each$ = defer(() => lazyStream(model, setup));
    watch(each$);
    watch(each$);
    expect(setup).toHaveBeenCalledTimes(2);
  });
});

describe("unsubscribing cancels", () => {
  it("stops when the last consumer leaves, and keeps the content as an aborted result", async () => {
    const run = driven();
    const [first, second] = [watch(run.stream), watch(run.stream)];
    run.builder.append(run.builder.startText(), "so far");
    first.subscription.unsubscribe();
    expect(run.stops).toBe(0);
    second.subscription.unsubscribe();

    expect(run.stops).toBe(1);
    expect(await run.stream.result()).toMatchObject({ stopReason: "aborted", content: [{ text: "so far" }] });
  });

  it("counts a pending result() as a consumer", async () => {
    const run = driven();
    const result = run.stream.result();
    watch(run.stream).subscription.unsubscribe();
    run.builder.done("stop");
    expect((await result).stopReason).toBe("stop");
  });

  it("stops a synchronous source in the middle", () => {
    let made = 0;
    const source = from(answerOf(..."abcdefgh")).pipe(map((event) => (made++, event)));
    watch(lazyStream(model, () => source).pipe(take(3)));
    expect(made).toBe(3);
  });

  it("cancels on break", async () => {
    let signal;
    const stream = lazyStream(model, (given) => ((signal = given), concat(opening, NEVER)));
    for await (const event of stream) if (event.type === "text_delta") break;
    expect(signal.aborted).toBe(true);
    expect(textOf(await stream.result())).toBe("Hel");
  });

  it("gives a closing event for an aborted signal, even if the source ignores it", () => {
    const controller = new AbortController();
    const seen = watch(lazyStream(model, () => concat(opening, NEVER), { signal: controller.signal }));
    controller.abort();
    expect(seen.events.at(-1)).toMatchObject({ reason: "aborted", error: { failure: { kind: "aborted" } } });
    expect(seen.completed).toBe(true);
  });

  it("does not start under a signal that is already aborted", async () => {
    const run = driven({ signal: AbortSignal.abort() });
    expect((await run.stream.result()).stopReason).toBe("aborted");
    expect(run.starts).toBe(0);
  });
});

describe("all subscribers see one order", () => {
  it("holds an abort raised during delivery until the current event has reached everyone", () => {
    const controller = new AbortController();
    const run = driven({ signal: controller.signal });
    const first = watch(run.stream, ({ type }) => type === "text_delta" && controller.abort());
    const second = watch(run.stream);
    run.builder.append(run.builder.startText(), "a");

    expect(first.types).toEqual(["start", "text_start", "text_delta", "error"]);
    expect(second.types).toEqual(first.types);
  });

  it("neither repeats nor skips an event for one that subscribes during delivery", () => {
    const source = new Subject();
    const stream = lazyStream(model, () => source);
    let late;
    watch(stream, ({ type }) => type === "text_start" && (late = watch(stream)));
    whole.forEach((event) => source.next(event));
    expect(late.events).toEqual(whole);
  });
});

describe("time is virtual", () => {
  it("adds no Promise between a source and its events or result", () => {
    inVirtualTime(({ cold, expectObservable, expectSubscriptions }) => {
      const values = { s: whole[0], d: whole.at(-1), r: whole.at(-1).message };
      const source = cold("-s--d---", values);
      const stream = lazyStream(model, () => source);
      expectObservable(stream).toBe("        -s--(d|)", values);
      expectObservable(stream.result$).toBe("----(r|)", values);
      expectSubscriptions(source.subscriptions).toBe("^---!");
    });
  });

  it("keeps the stack flat when each event causes the next", () => {
    const run = driven();
    let count = 0;
    watch(run.stream, ({ type }) => type === "text_delta" && ++count < 50_000 && run.builder.append(0, "x"));
    run.builder.append(run.builder.startText(), "x");
    expect(count).toBe(50_000);
  });
});

describe("cost is linear", () => {
  it("keeps one event for a block's deltas, however many there were", () => {
    const stream = lazyStream(model, () => answerOf(..."x".repeat(10_000)));
    watch(stream);
    expect(watch(stream).types).toEqual(["start", "text_start", "text_delta", "text_end", "done"]);
  });
});

describe("backpressure", () => {
  it("is not ready while an iterator has unread events", async () => {
    const run = driven();
    const iterator = run.stream[Symbol.asyncIterator]();
    const first = iterator.next();
    expect(run.whenReady()).toBeUndefined();
    run.builder.startText();
    await first;
    const ready = run.whenReady();
    expect(ready).toBeInstanceOf(Promise);
    await iterator.next();
    await ready;
    expect(run.whenReady()).toBeUndefined();
  });

  it("lets result() be awaited inside for await", async () => {
    const stream = lazyStream(model, async function* () {
      yield* whole;
    });
    const types = [];
    for await (const { type } of stream) types.push(`${type} ${(await stream.result()).stopReason}`);
    expect(types).toEqual(whole.map(({ type }) => `${type} stop`));
  });
});

describe("createAssistantMessageEventStream", () => {
  it("keeps what was pushed before its first consumer, and ignores what follows the end", () => {
    const stream = createAssistantMessageEventStream();
    opening.forEach(stream.push);
    const seen = watch(stream);
    [...whole.slice(3), ...whole].forEach(stream.push);
    expect(seen).toMatchObject({ events: whole, completed: true });
  });

  it("ends with the given message, or as an error without one", async () => {
    const [given, bare] = [createAssistantMessageEventStream(), createAssistantMessageEventStream()];
    given.end(whole.at(-1).message);
    bare.end();
    expect(await given.result()).toBe(whole.at(-1).message);
    expect((await bare.result()).stopReason).toBe("error");
  });

  it("tells its producer when the last consumer has left", () => {
    const stream = createAssistantMessageEventStream();
    watch(stream).subscription.unsubscribe();
    expect(stream.signal.aborted).toBe(true);
  });
});
