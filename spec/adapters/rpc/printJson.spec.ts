import { from, lastValueFrom, of, toArray } from "rxjs";
import { createFaux, thinking, toolCall } from "rx-assistant/testing";
import { printJson } from "../../../adapters/rpc/printJson.js";
import { fromWire } from "../../../adapters/wire/fromWire.js";
import { toAgentEvents } from "../../../operators/toAgentEvents.js";
import { Reader } from "../../support/Reader.js";

function answer(response) {
  const { model, streamFn } = createFaux({ responses: [response] });
  return streamFn(model, { messages: [] }).pipe(toAgentEvents());
}

async function printed(events$, options = {}) {
  const output = new Reader();
  await printJson(events$, { output, ...options });
  return output;
}

describe("printJson", () => {
  it("writes the header, then records from which the events can be rebuilt", async () => {
    const events = await lastValueFrom(
      answer([thinking("Hm."), "Hello there.", toolCall("a", { b: 1 })]).pipe(toArray()),
    );
    const header = { type: "session", version: 3, id: "1", timestamp: "", cwd: "/" };
    const [first, ...records] = (await printed(from(events), { header })).records;
    expect(first).toEqual(header);
    expect(await lastValueFrom(from(records).pipe(fromWire(), toArray()))).toEqual(events);
    expect((await printed(from(events), { snapshots: true })).records).toEqual(events);
  });

  it("writes ten times as much for ten times the answer", async () => {
    const [small, large] = await Promise.all([2000, 20_000].map((size) => printed(answer("x".repeat(size)))));
    expect(large.text.length / small.text.length).toBeLessThan(10.5);
  });

  it("escapes what would split a line or steer a terminal", async () => {
    const event = { type: "session_info_changed", name: "a\u2028\x85\x9b\u202e\x1b世" };
    const output = await printed(of(event));
    expect(output.text).toMatch(/^[ -~世]+\n$/);
    expect(output.records).toEqual([event]);
  });

  it("leaves out a tool's details when JSON cannot hold them", async () => {
    const { records } = await printed(
      of({ type: "tool_execution_end", result: { content: [], details: { size: 1n } } }),
    );
    expect(records).toEqual([{ type: "tool_execution_end", result: { content: [] } }]);
  });
});
