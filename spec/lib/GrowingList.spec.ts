import { messageOf } from "../../lib/events.js";
import { eventsOf } from "../support/building.js";

const COUNT = 20_000;

describe.each([
  ["citations", (builder, raw) => builder.addCitation(0, { raw }), (message) => message.content[0].citations],
  ["provider blocks", (builder, data) => builder.addProviderBlock(data), (message) => message.providerBlocks],
])("very many %s", (_name, add, listOf) => {
  it.each([
    ["done", (builder) => builder.done("stop")],
    ["error", (builder) => builder.fail(new Error("boom"))],
  ])("take linear room in snapshots, and are all there at %s", (_type, end) => {
    const events = eventsOf((builder) => {
      builder.startText();
      for (let count = 0; count < COUNT; count++) {
        add(builder, count);
        builder.append(0, "x");
      }
      end(builder);
    });
    const lists = events.slice(2).map((event) => listOf(messageOf(event)));

    expect(lists.slice(0, 256).map(({ length }) => length)).toEqual(Array.from({ length: 256 }, (_, at) => at + 1));
    expect([...new Set(lists)].reduce((sum, { length }) => sum + length, 0)).toBeLessThan(15 * COUNT);
    expect(lists.at(-1)).toHaveLength(COUNT);
  });
});
