import { PLAIN_CALL_IDS } from "../../../adapters/history/HistoryRules.js";
import { repairHistory } from "../../../adapters/history/repairHistory.js";
import { blocksInOrder } from "../../../adapters/history/turns.js";
import { textOf } from "../../../lib/messages.js";
import { model } from "../../support/building.js";
import { call, image, response, result, text, thought, user } from "../../support/history.js";

const repair = (messages, rules = {}, target = model) =>
  repairHistory(messages, target, { callIds: PLAIN_CALL_IDS, ...rules });
const said = (content, fields) => response(model, content, fields);
const answers = (messages) => messages.filter(({ role }) => role === "toolResult").map(textOf);
const idsOf = (messages) => messages.flatMap(({ content }) => [content].flat().flatMap(({ id }) => id ?? []));

describe("repairHistory", () => {
  it("returns the very messages that need no repair", () => {
    const history = [user("Hi"), said([thought("hm", "sig"), text("So"), call("a")]), result("a"), user([image])];
    const repaired = repair(history, { thinkingNeedsSignature: true, thinkingNeedsSequel: true, toolNameLength: 64 });
    expect(repaired.map((message) => history.indexOf(message))).toEqual([0, 1, 2, 3]);
  });

  it("opens with a user message where the API needs one", () => {
    expect(repair([said([text("Welcome")])], { startsWithUser: true })).toMatchObject([{ role: "user" }, {}]);
    expect(repair([said([text("Welcome")])])).toHaveLength(1);
  });

  describe("results", () => {
    it("answers a call that has no result with an error, directly after it", () => {
      expect(repair([said([call("a")]), user("Stop")])).toMatchObject([
        { role: "assistant" },
        { role: "toolResult", toolCallId: "a", toolName: "look", isError: true },
        { role: "user" },
      ]);
    });

    it("moves late results to their call, in the order of the calls", () => {
      const history = [said([call("a"), call("b")]), result("b", "B"), user("Well?"), said([text("Wait")])];
      expect(repair([...history, result("a", "A")]).map(textOf)).toEqual(["", "A", "B", "Well?", "Wait"]);
    });

    it("drops results without a call, and all but the first for one call", () => {
      const history = [result("a", "early"), said([call("a")]), result("a", "1"), result("a", "2"), result("z")];
      expect(answers(repair(history))).toEqual(["1"]);
    });

    it.each(["error", "aborted", "pending"])("drops a response that is %s, with its results", (stopReason) => {
      const history = [
        said([call("a")]),
        said([text("Cut"), call("a")], { stopReason }),
        result("a", "of the cut one"),
      ];
      expect(repair(history)).toMatchObject([{ content: [{ id: "a" }] }, { isError: true }]);
    });

    it("pairs ids that repeat, across turns and within one", () => {
      const history = [said([call("0")]), result("0", "A"), said([call("0"), call("0")]), result("0", "B")];
      const repaired = repair([...history, result("0", "C")]);
      expect(answers(repaired)).toEqual(["A", "B", "C"]);
      expect(new Set(idsOf(repaired)).size).toBe(3);
      expect(repaired.flatMap(({ toolCallId }) => toolCallId ?? [])).toEqual(idsOf(repaired));
    });
  });

  describe("ids and names", () => {
    const nine = { callIds: { pattern: /^[a-z0-9]{9}$/i, length: 9 } };
    const calling = (ids) => ids.map((id) => said([call(id)]));

    it("rewrites forbidden ids, keeping similar ones distinct", () => {
      const ids = idsOf(repair(calling(["a.b", "a:b", "", `${"x".repeat(99)}1`, `${"x".repeat(99)}2`]), nine));
      expect(new Set(ids).size).toBe(5);
      for (const id of ids) expect(id).toMatch(nine.callIds.pattern);
    });

    it("keeps earlier ids as the history grows, even when a later id equals a rewritten one", () => {
      const [rewritten] = idsOf(repair(calling(["a.b"]), nine));
      const ids = idsOf(repair(calling(["a.b", rewritten]), nine));
      expect(ids[0]).toBe(rewritten);
      expect(ids[1]).not.toBe(rewritten);
    });

    it("sends the item of a call|item id only to the model that made it", () => {
      const history = [said([call("call_1|fc_1")]), result("call_1|fc_1")];
      expect(repair(history, { keepsItemIds: true })).toEqual(history);
      expect(repair(history, { keepsItemIds: true }, { ...model, id: "other" })).toMatchObject([
        { content: [{ id: "call_1" }] },
        { toolCallId: "call_1", isError: false },
      ]);
    });

    it("makes invented names sendable, on call and result", () => {
      const history = [said([call("a", { name: "multi.tool" }), call("b", { name: "" })]), result("a")];
      expect(repair(history, { toolNameLength: 8 })).toMatchObject([
        { content: [{ name: "multi_to" }, { name: "unnamed" }] },
        { toolName: "multi_to" },
        { toolName: "unnamed" },
      ]);
    });
  });

  describe("content", () => {
    it("drops blank text, and messages that this leaves empty", () => {
      const history = [user(" \n"), user([text("")]), said([text(" ")]), user([text(""), text("Hi")])];
      expect(repair(history)).toEqual([user([text("Hi")])]);
    });

    it("keeps blank text for its signature where the API wants that", () => {
      const history = [said([text("", { textSignature: "sig" })])];
      expect(repair(history, { keepsSignedBlankText: true })).toEqual(history);
      expect(repair(history)).toEqual([]);
    });

    it("replaces images with a note for a model that cannot see them", () => {
      const history = [user([image]), said([call("a")]), result("a", "", { content: [image] })];
      const [asked, , answered] = repair(history, {}, { ...model, input: ["text"] });
      for (const { content } of [asked, answered]) expect(content).toEqual([text(expect.stringMatching(/image/))]);
    });

    it.each(["id", "api", "provider"])("sends nothing opaque to a model of another %s", (field) => {
      const content = [
        thought("hm", "SECRET"),
        thought("", "SECRET", { redacted: true }),
        text("So", { textSignature: "SECRET", citations: [{ raw: "SECRET" }] }),
        call("a", { thoughtSignature: "SECRET" }),
      ];
      const history = [said(content, { providerBlocks: [{ position: 0, data: "SECRET" }] })];
      const before = JSON.stringify(history);
      expect(repair(history, {}, { ...model, [field]: "other" })[0]).toEqual(said([text("So"), call("a")]));
      expect(JSON.stringify(history)).toBe(before);
    });

    it("drops unsigned and trailing thinking where the API refuses them", () => {
      const history = [said([thought("cut"), text("So"), thought("last", "sig"), text("")])];
      const contentWith = (rules) => repair(history, rules)[0].content.map((block) => block.thinking ?? block.text);
      expect(contentWith({})).toEqual(["cut", "So", "last"]);
      expect(contentWith({ thinkingNeedsSignature: true })).toEqual(["So", "last"]);
      expect(contentWith({ thinkingNeedsSequel: true })).toEqual(["cut", "So"]);
    });

    it("keeps provider blocks in place when blocks around them go", () => {
      const providerBlocks = [
        { position: 1, data: "first" },
        { position: 4, data: "last" },
      ];
      const history = [said([text(""), text("A"), text(" "), thought("B", "sig")], { providerBlocks })];
      const blocks = blocksInOrder(repair(history, { thinkingNeedsSequel: true })[0]);
      expect(blocks.map((block) => block.data ?? block.text ?? block.thinking)).toEqual(["first", "A", "B", "last"]);
    });
  });
});
