import { ofType, toText, toTextDeltas } from "rx-assistant";
import { eventsOf, inVirtualTime } from "../support/building.js";

const [t, a, b] = eventsOf((builder) => {
  builder.append(builder.startThinking(), "hmm");
  const block = builder.startText();
  builder.append(block, "Hel");
  builder.append(block, "lo");
}).filter(({ delta }) => delta);
const events = { t, a, b: { type: "message_update", message: b.partial, assistantMessageEvent: b } };

describe("selectors", () => {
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
