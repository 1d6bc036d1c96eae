import fc from "fast-check";
import { from, map } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import { fromWire } from "../../../adapters/wire/fromWire.js";
import { toWire } from "../../../adapters/wire/toWire.js";
import { shareRun } from "../../../lib/shareRun.js";
import { NO_USAGE } from "../../../lib/usage.js";
import { throttleRender } from "../../../operators/throttleRender.js";
import { asSessionEvents, collect, randomResponse, written } from "./randomResponse.js";

const viaJson = (value) => JSON.parse(JSON.stringify(value));
const encode = (events) => collect(from(events).pipe(toWire(), map(viaJson)));
const decode = (records) => collect(from(records).pipe(fromWire()));
const throttled = (events) => collect(from(events).pipe(throttleRender()));
const seeded = { seed: 7, numRuns: 150 };

function replayed(events) {
  const run = shareRun(() => from(events));
  run.subscribe();
  return collect(run);
}

describe("toWire and fromWire", () => {
  describe.each([
    ["layer 1", (events) => events],
    ["layers 2 and 3", asSessionEvents],
  ])("on %s", (_name, lift) => {
    it.each([
      ["as they were made", (events) => events],
      ["after throttleRender", throttled],
      ["from a late subscriber's log", replayed],
      ["whose snapshots share nothing", viaJson],
    ])("give back the very same events %s", (_how, prepare) => {
      fc.assert(
        fc.property(randomResponse, (response) => {
          const events = prepare(lift(response));
          expect(decode(encode(events))).toEqual(events);
        }),
        seeded,
      );
    });

    it("give back the text of a response that was joined midway", () => {
      const texts = (event) =>
        (event.partial ?? event.message)?.content?.map?.((block) => block.text ?? block.thinking);
      fc.assert(
        fc.property(randomResponse, fc.nat(40), (response, skipped) => {
          const events = lift(response).slice(skipped);
          expect(decode(encode(events)).map(texts)).toEqual(events.map(texts));
        }),
        seeded,
      );
    });
  });

  it("write exactly Pi's records when deltas explain everything", () => {
    const events = written((builder) => {
      builder.append(builder.startText(), "Hi");
      builder.append(builder.startToolCall({ id: "c", name: "read" }), '{"a":1}');
    });

    expect(encode(asSessionEvents(events)).filter(({ type }) => type === "message_update")).toEqual(
      [
        { type: "text_start", contentIndex: 0 },
        { type: "text_delta", contentIndex: 0, delta: "Hi" },
        { type: "toolcall_start", contentIndex: 1, id: "c", toolName: "read" },
        { type: "toolcall_delta", contentIndex: 1, delta: '{"a":1}' },
        { type: "text_end", contentIndex: 0, content: "Hi" },
        {
          type: "toolcall_end",
          contentIndex: 1,
          toolCall: { type: "toolCall", id: "c", name: "read", arguments: { a: 1 } },
        },
      ].map((assistantMessageEvent) => ({ type: "message_update", usage: NO_USAGE, assistantMessageEvent })),
    );
  });

  it("keep the bytes linear with interleaved calls, citations and provider blocks, flush after flush", () => {
    const bytes = (count) => {
      const events = written((builder) => {
        const blocks = [
          builder.startToolCall({ name: "a" }),
          builder.startToolCall({ name: "b" }),
          builder.startText(),
        ];
        for (const block of blocks) builder.append(block, '{"text":"');
        for (let n = 0; n < count; n++) {
          for (const block of [0, 1, 2, 0, 1, 2]) builder.append(block, "word ");
          builder.addCitation(2, { raw: "source" });
          builder.addProviderBlock("search");
        }
      });
      const flushes = events.flatMap((_, at) => (at % 6 ? [] : throttled(events.slice(at, at + 6))));
      return JSON.stringify(encode(flushes)).length;
    };

    expect(bytes(300)).toBeLessThan(10.5 * bytes(30));
  });

  it("keep the identity of blocks that did not change", () => {
    const events = written((builder) => {
      builder.append(builder.startThinking(), "Hmm");
      builder.endBlock(0);
      builder.append(builder.startText(), "Hi");
    });
    const [, , thought, , , delta] = decode(encode(events));

    expect(delta.partial.content[0]).toBe(thought.partial.content[0]);
  });

  it("recover text whose deltas were dropped on the way in", () => {
    const events = written((builder) => {
      builder.startText();
      for (const word of ["one ", "two ", "three"]) builder.append(0, word);
    }).filter(({ delta }) => delta !== "two ");

    expect(decode(encode(events))).toEqual(events);
  });

  it("do not double text that Pi's message_start showed ahead of its deltas", () => {
    const events = asSessionEvents(written((builder) => builder.append(builder.startText(), "Hi")));
    const records = encode(events);
    records[4].message.content = [{ type: "text", text: "Hi" }];

    expect(decode(records).slice(5)).toEqual(events.slice(5));
  });

  it("pass unknown records through, and name a value that is no record", () => {
    const error = jest.fn();
    from([null]).pipe(fromWire()).subscribe({ error });

    expect(decode([{ type: "session", version: 3 }])).toEqual([{ type: "session", version: 3 }]);
    expect(error.mock.calls[0][0].message).toMatch(/not a wire record/);
  });

  it("add no delay, and release the source", () => {
    const [s, o, d] = written((builder) => builder.append(builder.startText(), "Hi"));
    new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run((helpers) => {
      const source = helpers.cold("-s-o-d---|", { s, o, d });
      const lifetime = "           ^------!";

      helpers.expectObservable(source.pipe(toWire(), fromWire()), lifetime).toBe("-s-o-d", { s, o, d });
      helpers.expectSubscriptions(source.subscriptions).toBe(lifetime);
    });
  });
});
