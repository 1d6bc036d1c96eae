import fc from "fast-check";
import { throttleRender } from "rx-assistant";
import { concatMap, from, map, Subject, timer, VirtualTimeScheduler } from "rxjs";
import { answerOf, eventsOf, inVirtualTime, watch } from "../support/building.js";

const [, , a, b, c, d, end] = answerOf("a", "b", "c", "d");
const values = { a, b, c, d, e: end, x: { ...c, delta: "bc" } };
const wrap = (event) => ({ type: "message_update", message: event.partial, assistantMessageEvent: event });

describe("throttleRender", () => {
  it.each([
    ["passes the first delta at once and merges the rest of the frame", "-abc------d-|", "-a---x----d-|"],
    ["keeps one delta a frame while they keep coming", "                 -abc--d-----|", "-a---x---d--|"],
    ["flushes before any other event, which passes at once", "           -abce-------|", "-a--(xe)----|"],
    ["flushes before completing", "                                      -abc|", "        -a--(x|)"],
    ["flushes before passing on a foreign error", "                      -abc#", "        -a--(x#)"],
  ])("%s", (_name, source, expected) => {
    inVirtualTime(({ cold, expectObservable }) => {
      expectObservable(cold(source, values).pipe(throttleRender({ intervalMs: 4 }))).toBe(expected, values);
    });
  });

  it("uses frames of 16 ms by default", () => {
    inVirtualTime(({ cold, expectObservable }) => {
      expectObservable(cold("abc", values).pipe(throttleRender())).toBe("a 15ms x", values);
    });
  });

  it("releases the source and its timer when unsubscribed", () => {
    const scheduler = new VirtualTimeScheduler();
    const source = new Subject();
    const { subscription } = watch(source.pipe(throttleRender({ scheduler })));
    source.next(a);
    expect(scheduler.actions).toHaveLength(1);
    subscription.unsubscribe();
    expect(scheduler.actions).toHaveLength(0);
    expect(source.observed).toBe(false);
  });

  it("merges message updates, and keeps the latest update of each tool call", () => {
    const update = (toolCallId, partialResult) => ({ type: "tool_execution_update", toolCallId, partialResult });
    const events = [wrap(a), wrap(b), wrap(c), update("1", 1), update("2", 1), update("1", 2)];
    expect(watch(from(events).pipe(throttleRender())).events).toEqual([
      wrap(a),
      wrap(values.x),
      update("1", 2),
      update("2", 1),
    ]);
  });

  it("does not let an event that a subscriber causes overtake a flush", () => {
    const source = new Subject();
    const seen = watch(
      source.pipe(throttleRender()),
      ({ delta }) => delta === "bc" && source.next({ type: "turn_start" }),
    );
    [a, b, c, end].forEach((event) => source.next(event));
    source.complete();
    expect(seen.types).toEqual(["text_delta", "text_delta", "text_end", "turn_start"]);
  });

  it("loses no character, reorders no other event, and never shows an older snapshot", () => {
    const step = fc.record({ block: fc.nat(3), text: fc.option(fc.string({ minLength: 1 }), { freq: 12 }) });
    const gaps = fc.array(fc.nat(20), { minLength: 1 });
    const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), gaps, (steps, waits) => {
      const events = eventsOf((builder) => {
        const open = [];
        for (const { block, text } of steps) {
          if (!builder.isOpen(open[block])) open[block] = block % 2 ? builder.startText() : builder.startThinking();
          if (text === null) builder.endBlock(open[block]);
          else builder.append(open[block], text);
        }
        builder.done("stop");
      });
      const scheduler = new VirtualTimeScheduler();
      const paced = concatMap((event, i) => timer(waits[i % waits.length], scheduler).pipe(map(() => event)));
      const seen = watch(from(events).pipe(paced, throttleRender({ scheduler })));
      scheduler.flush();

      const withTextSoFar = (list, texts = {}) =>
        list.flatMap((event) => {
          if (!event.delta) return [[event, { ...texts }]];
          texts[event.contentIndex] = (texts[event.contentIndex] ?? "") + event.delta;
          return [];
        });
      expect(withTextSoFar(seen.events)).toEqual(withTextSoFar(events));
      const ages = seen.events
        .slice(0, -1)
        .map(({ partial }) => events.findIndex((event) => event.partial === partial));
      expect(ages).toEqual(ages.toSorted((x, y) => x - y));
    });
    fc.assert(property, { seed: 2, numRuns: 150 });
  });
});
