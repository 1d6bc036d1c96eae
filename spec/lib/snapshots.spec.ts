import fc from "fast-check";
import { emptyMessage } from "../../lib/MessageDraft.js";
import { blockAt, blockCount, changedBlocks, withBlock, withFields } from "../../lib/snapshots.js";
import { eventsOf, model } from "../support/building.js";

const block = (text) => ({ type: "text", text: `${text}` });

describe("snapshots", () => {
  it("behave as plain messages with arrays, whatever the number of blocks", () => {
    const property = fc.property(fc.nat(700), fc.array(fc.nat(), { maxLength: 20 }), (length, edits) => {
      let plain = { ...emptyMessage(model), content: Array.from({ length }, (_, at) => block(at)) };
      const history = [[plain, plain]];
      for (const edit of edits) {
        const [before] = history.at(-1);
        const index = edit % 2 ? plain.content.length : edit % (plain.content.length + 1);
        const after = withFields(withBlock(before, index, block("new")), { responseId: `${edit}` });
        plain = { ...plain, responseId: `${edit}`, content: plain.content.toSpliced(index, 1, block("new")) };
        expect(changedBlocks(before, after)).toEqual([index]);
        expect([blockCount(after), blockAt(after, index)]).toEqual([plain.content.length, block("new")]);
        history.push([after, plain]);
      }
      for (const [snapshot, expected] of history) {
        expect(JSON.parse(JSON.stringify(snapshot))).toEqual(expected);
        expect(snapshot.content).toBe(snapshot.content);
      }
    });
    fc.assert(property, { seed: 6, numRuns: 25 });
  });

  it.each([257, 383, 384, 385])("grow from %i blocks across the end of a page", (length) => {
    let message = { ...emptyMessage(model), content: Array.from({ length }, (_, at) => block(at)) };
    for (let index = length; index < 520; index++) {
      const before = message;
      message = withBlock(before, index, block(index));
      expect(changedBlocks(before, message)).toEqual([index]);
    }
    expect(message.content).toEqual(Array.from({ length: 520 }, (_, at) => block(at)));
    expect(blockAt(message, 520)).toBeUndefined();
  });

  it("let a response have 30,000 blocks, whose arrays would take 10 GB", () => {
    const events = eventsOf((builder) => {
      for (let count = 0; count < 30_000; count++) {
        builder.append(builder.startText(), "x");
        builder.endBlock(count);
      }
      builder.done("stop");
    });
    expect(events[3000].partial.content).toHaveLength(1000);
    expect(Object.getOwnPropertyDescriptor(events.at(-1).message, "content").value).toHaveLength(30_000);
  });
});
