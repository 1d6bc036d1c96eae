// Generated inputs. The server and each contender make the same ones from the same seed.

const WORDS = [
  ..."the of and to in is that for with as on it by this are from stream model answer because"
    .split(" ")
    .map((word) => ` ${word}`),
  ...[".", ",", "\n\n", ' "', "ing", "ed", " café", " —", " 世界", " Observable", " subscription"],
];

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** `count` pieces of text, each about the size of a token. */
export function tokens(count, seed = 1) {
  return Array.from({ length: count }, () => WORDS[(seed = (seed * 48271) % 2147483647) % WORDS.length]);
}

export const prose = (length, seed) => tokens(length, seed).join("").slice(0, length);

export const rows = (count) =>
  Array.from({ length: count }, (_, id) => ({ id, name: `row ${id}`, done: id % 3 === 0 }));

export const history = (count) =>
  Array.from({ length: count }, (_, index) => ({
    role: index % 2 ? "assistant" : "user",
    text: prose(400, index + 1),
  }));

export const tools = (count) =>
  Array.from({ length: count }, (_, index) => ({
    name: `tool_${index}`,
    description: prose(120, index + 1),
    parameters: {
      type: "object",
      properties: { query: { type: "string", description: "What to look for" }, limit: { type: "number" } },
    },
  }));
