import fc from "fast-check";
import { from } from "rxjs";
import { CompactEncoder } from "../../../adapters/wire/CompactEncoder.js";
import { fromWire } from "../../../adapters/wire/fromWire.js";
import { throttleRender } from "../../../operators/throttleRender.js";
import { asSessionEvents, collect, randomResponse, written } from "./randomResponse.js";

function encode(events) {
  const encoder = new CompactEncoder();
  return events.map((event) => JSON.stringify(encoder.encode(event)));
}
const decode = (frames) => collect(from(frames.map((frame) => JSON.parse(frame))).pipe(fromWire()));

describe("the compact form of the wire", () => {
  it("gives back the very same events, run after run, merged or not", () => {
    fc.assert(
      fc.property(randomResponse, randomResponse, (first, second) => {
        const events = [...asSessionEvents(first), ...collect(from(asSessionEvents(second)).pipe(throttleRender()))];
        expect(decode(encode(events))).toEqual(events);
      }),
      { seed: 11, numRuns: 150 },
    );
  });

  it("gives back a message of more blocks than one page holds", () => {
    const events = asSessionEvents(
      written((builder) => {
        for (let index = 0; index < 300; index++) {
          builder.append(builder.startText(), `${index}`);
          builder.addCitation(index, { raw: index });
          builder.setUsage({ output: index });
          builder.endBlock(index);
        }
      }),
    );

    expect(decode(encode(events)).slice(-8)).toEqual(events.slice(-8));
  });

  it("sends the prompt and the answer once each, and a delta as a bare string", () => {
    const frames = encode(asSessionEvents(written((builder) => builder.append(builder.startText(), "Answer"))));

    expect(frames.filter((frame) => frame.includes("Answer"))).toEqual(['"Answer"']);
    expect(frames.filter((frame) => frame.includes("Hello"))).toHaveLength(1);
  });

  it("sends only what a tool's update adds to the one before", () => {
    const call = { type: "tool_execution_update", toolCallId: "c", toolName: "build", args: { target: "everything" } };
    const events = ["first", "first second", "other"].map((text) => ({
      ...call,
      partialResult: { content: [{ type: "text", text }] },
    }));
    const frames = encode(events);

    expect(frames[1]).not.toMatch(/first|everything/);
    expect(decode(frames)).toEqual(events);
  });
});
