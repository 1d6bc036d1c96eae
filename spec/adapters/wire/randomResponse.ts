import fc from "fast-check";
import { MessageBuilder } from "../../../lib/MessageBuilder.js";

export const model = {
  id: "m",
  api: "test",
  provider: "test",
  cost: { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 },
};

const step = fc.record({
  kind: fc.constantFrom(..."text thinking call end sign cite usage provider id".split(" "), ...Array(12).fill("delta")),
  pick: fc.nat(100),
  text: fc.string({ unit: "grapheme", minLength: 1, maxLength: 6 }),
});

/** The events of a response that uses all that a builder can do, with its blocks interleaved. */
export const randomResponse = fc
  .tuple(fc.array(step, { maxLength: 60, size: "max" }), fc.constantFrom("stop", "length", "fail"))
  .map(([steps, ending]) => {
    const events = [];
    const builder = new MessageBuilder(model, (event) => events.push(event));
    const unsent = new Map();
    let count = 0;
    builder.start();
    for (const { kind, pick, text } of steps) {
      const index = pick % count;
      const type = builder.block(index)?.type;
      if (kind === "text") count = builder.startText(pick % 3 ? undefined : { textSignature: text }) + 1;
      else if (kind === "thinking") count = builder.startThinking({ redacted: pick % 2 ? true : undefined }) + 1;
      else if (kind === "call") {
        unsent.set(count, JSON.stringify({ path: text, list: [1, { text }], n: pick }));
        count = builder.startToolCall({ id: `call_${count}`, name: "read" }) + 1;
      } else if (kind === "usage") builder.setUsage({ input: 7, output: pick });
      else if (kind === "provider") builder.addProviderBlock({ text });
      else if (kind === "id") builder.update({ responseId: text });
      else if (kind === "end" && type) builder.endBlock(index);
      else if (kind === "cite" && type === "text") builder.addCitation(index, { title: text, raw: { pick } });
      else if (kind === "sign" && type) {
        builder.updateBlock(index, { [`${type === "toolCall" ? "thought" : type}Signature`]: text });
      } else if (kind === "delta" && builder.isOpen(index)) {
        const json = unsent.get(index);
        builder.append(index, json?.slice(0, 1 + (pick % 13)) ?? text);
        if (json) unsent.set(index, json.slice(1 + (pick % 13)));
      }
    }
    if (ending === "fail") builder.fail(new Error("It broke."));
    else builder.done(ending);
    return events;
  });

/** The same response as the session events of one turn. */
export function asSessionEvents(events) {
  const prompt = { role: "user", content: "Hello", timestamp: 1 };
  const message = events.at(-1).message ?? events.at(-1).error;
  return [
    { type: "agent_start" },
    { type: "turn_start" },
    { type: "message_start", message: prompt },
    { type: "message_end", message: prompt },
    { type: "message_start", message: events[0].partial },
    ...events
      .slice(1, -1)
      .map((event) => ({ type: "message_update", message: event.partial, assistantMessageEvent: event })),
    { type: "message_end", message },
    { type: "turn_end", message, toolResults: [] },
    { type: "agent_end", messages: [prompt, message], willRetry: false },
    { type: "agent_settled" },
  ];
}

/** The events of a response that `write` makes. */
export function written(write) {
  const events = [];
  const builder = new MessageBuilder(model, (event) => events.push(event));
  write(builder);
  builder.done("stop");
  return events;
}

/** What a synchronous Observable emits. */
export function collect(source) {
  const values = [];
  source.subscribe((value) => values.push(value));
  return values;
}
