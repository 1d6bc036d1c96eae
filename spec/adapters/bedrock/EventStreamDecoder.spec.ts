import fc from "fast-check";
import { EventStreamDecoder } from "../../../adapters/bedrock/EventStreamDecoder.js";
import { chunkLengths, cut } from "../../support/chunking.js";
import { frame, prelude } from "./frames.js";

function decode(...chunks) {
  const frames = [];
  const decoder = new EventStreamDecoder((headers, payload) => frames.push([Object.fromEntries(headers), payload]));
  for (const chunk of chunks) decoder.push(chunk);
  decoder.end();
  return frames;
}

describe("EventStreamDecoder", () => {
  const whole = frame({ kind: "a" }, "{}");

  it("gives the same frames under any chunking", () => {
    const headers = fc.constantFrom({}, { kind: "a" }, { kind: "b" }, { kind: "a", more: "" });
    const frames = fc.array(fc.tuple(headers, fc.string({ unit: "grapheme" })));
    const property = fc.property(frames, chunkLengths, (sent, lengths) => {
      expect(decode(...cut(Buffer.concat(sent.map((parts) => frame(...parts))), lengths))).toEqual(sent);
    });
    fc.assert(property, { seed: 1 });
  });

  it("notices any one flipped bit", () => {
    for (let bit = 0; bit < whole.length * 8; bit++) {
      const damaged = whole.map((byte, index) => (index === bit >> 3 ? byte ^ (1 << (bit % 8)) : byte));
      expect(() => decode(damaged)).toThrow("checksum");
    }
  });

  it("notices an end anywhere inside a frame", () => {
    for (let length = 1; length < whole.length; length++)
      expect(() => decode(whole.subarray(0, length))).toThrow("ended early");
  });

  it.each([
    ["too large", prelude(32 * 1024 * 1024 + 1, 0)],
    ["too large", prelude(0xffffffff, 0)],
    ["shorter than its headers", prelude(0, 0)],
    ["shorter than its headers", prelude(100, 0xffffffff)],
    ["cut short", frame(Buffer.from([1, 97, 7, 0, 9, 97]))],
    ["unknown type 10", frame(Buffer.from([1, 97, 10]))],
  ])("refuses a frame at once, saying %s", (message, bytes) => {
    expect(() => decode(bytes)).toThrow(message);
  });
});
