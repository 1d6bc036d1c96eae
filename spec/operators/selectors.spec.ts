import fc from "fast-check";
import { ofType, textOf, toText, toTextDeltas } from "rx-assistant";
import { from } from "rxjs";
import { eventsOf, inVirtualTime, watch } from "../support/building.js";

const [t, a, b] = eventsOf((builder) => {
  builder.append(builder.startThinking(), "hmm");
  const block = builder.startText();
  builder.append(block, "Hel");
  builder.append(block, "lo");
}).filter(({ delta }) => delta);
const events = { t, a, b: { type: "message_update", message: b.partial, assistantMessageEvent: b } };

describe("selectors", () => {
  it("toText follows interleaved blocks, and starts again with the next response", () => {
    const responseOf = (blocks) =>
      eventsOf((builder) => {
        for (let count = 0; count < 4; count++) builder.startText();
        blocks.forEach((block, at) => builder.append(block, `${at}`));
      });
    const property = fc.property(fc.array(fc.array(fc.nat(3))), (responses) => {
      const all = responses.flatMap(responseOf);
      const expected = all.filter(({ delta }) => delta).map(({ partial }) => textOf(partial));
      expect(watch(from(all).pipe(toText())).events).toEqual(expected);
    });
    fc.assert(property, { seed: 5 });
  });

  it.each([
    ["toText gives the text so far", toText(), "           ---x-y--", { x: "Hel", y: "Hello" }],
    ["toTextDeltas gives each piece", toTextDeltas(), "    ---x-y--", { x: "Hel", y: "lo" }],
    ["ofType keeps the named types", ofType("thinking_delta", "message_update"), "-t---b--", events],
  ])("%s, and releases the source", (_name, operator, expected, values) => {
    inVirtualTime(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold("-t-a-b---a-|", events);
      const lifetime = "   ^------!";
      expectObservable(source.pipe(operator), lifetime).toBe(expected, values);
      expectSubscriptions(source.subscriptions).toBe(lifetime);
    });
  });
});
