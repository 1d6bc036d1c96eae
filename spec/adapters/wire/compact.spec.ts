import fc from "fast-check";
import { from } from "rxjs";
import { fromWire } from "../../../adapters/wire/fromWire.js";
import { toCompactWire } from "../../../adapters/wire/toCompactWire.js";
import { throttleRender } from "../../../operators/throttleRender.js";
import { asSessionEvents, collect, randomResponse, written } from "./randomResponse.js";

const encode = (events) => collect(from(events).pipe(toCompactWire())).map((record) => JSON.stringify(record));
const decode = (frames) => collect(from(frames.map((frame) => JSON.parse(frame))).pipe(fromWire()));

describe("toCompactWire and fromWire", () => {
  it.each([
    ["layer 1", (events) => events],
    ["layers 2 and 3", asSessionEvents],
  ])("give back the very same events of %s, run after run, merged or not", (_name, lift) => {
    fc.assert(
      fc.property(randomResponse, randomResponse, (first, second) => {
        const events = [...lift(first), ...collect(from(lift(second)).pipe(throttleRender()))];
        expect(decode(encode(events))).toEqual(events);
      }),
      { seed: 11, numRuns: 150 },
    );
  });

  it("give back a message of more blocks than one page holds", () => {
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

  it("send the prompt and the answer once each, and a delta as a bare string", () => {
    const frames = encode(asSessionEvents(written((builder) => builder.append(builder.startText(), "Answer"))));

    expect(frames.filter((frame) => frame.includes("Answer"))).toEqual(['"Answer"']);
    expect(frames.filter((frame) => frame.includes("Hello"))).toHaveLength(1);
  });

  it("send only what a tool's update adds to the one before", () => {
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
