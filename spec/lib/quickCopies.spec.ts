import fc from "fast-check";
import { blockCopier, messageCopier } from "../../lib/quickCopies.js";

/** Objects with all of `required`, and mostly with the `usual` fields and without the `rare` ones. */
function objects(required, usual, rare) {
  const presence = (weight) =>
    fc.oneof({ arbitrary: fc.constant(true), weight }, { arbitrary: fc.constant(false), weight: 10 - weight });
  const names = [...usual, ...rare];
  return fc
    .tuple(...usual.map(() => presence(9)), ...rare.map(() => presence(4)))
    .map((has) => ({ ...required, ...Object.fromEntries(names.filter((_, at) => has[at]).map((key) => [key, key])) }));
}

const messageFields = ["role", "api", "provider", "model", "usage", "stopReason", "timestamp"];

describe("quick copies", () => {
  it.each([
    ["content", messageCopier, objects({ content: [] }, messageFields, ["responseId", "responseModel", "paused"])],
    ["text", blockCopier, objects({ type: "text", text: "" }, [], ["textSignature", "citations"])],
    ["thinking", blockCopier, objects({ type: "thinking", thinking: "" }, [], ["thinkingSignature", "redacted"])],
    ["arguments", blockCopier, objects({ type: "toolCall", arguments: {} }, ["id", "name"], ["thoughtSignature"])],
  ])("replace %s as a spread does, whichever other fields there are", (field, copierOf, originals) => {
    const property = fc.property(originals, (original) => {
      expect(copierOf(original)("new")).toStrictEqual({ ...original, [field]: "new" });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
