import { readUsage } from "../../../adapters/openai/readUsage.js";

const counts = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };

describe("readUsage", () => {
  it.each([
    { prompt_tokens_details: { cached_tokens: 60 } },
    { prompt_cache_hit_tokens: 60 },
    { cached_tokens: 60 },
    { num_cached_tokens: 60, prompt_tokens_details: null },
  ])("takes cached tokens out of the input: %j", (cached) => {
    expect(readUsage({ ...counts, ...cached })).toEqual({ input: 40, output: 20, cacheRead: 60, cacheWrite: 0 });
  });

  it("reads the Responses API's names, with cache writes and reasoning", () => {
    const usage = {
      input_tokens: 100,
      input_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
      output_tokens: 20,
      output_tokens_details: { reasoning_tokens: 5 },
      total_tokens: 120,
    };
    expect(readUsage(usage)).toEqual({ input: 10, output: 20, cacheRead: 60, cacheWrite: 30, reasoning: 5 });
  });

  it("adds reasoning to the output when the total shows that it was left out", () => {
    const usage = { ...counts, total_tokens: 170, completion_tokens_details: { reasoning_tokens: 50 } };
    expect(readUsage(usage)).toMatchObject({ output: 70, reasoning: 50 });
  });

  it("takes a surplus in the total for reasoning only in a dialect that hides it there", () => {
    expect(readUsage({ ...counts, total_tokens: 170 }, true)).toMatchObject({ output: 70, reasoning: 50 });
    expect(readUsage({ ...counts, total_tokens: 170 })).toMatchObject({ output: 20 });
  });

  it("keeps a prompt count that cannot include the cached tokens", () => {
    expect(readUsage({ ...counts, cached_tokens: 500 })).toMatchObject({ input: 100, cacheRead: 500 });
  });

  it.each([null, "many", { prompt_tokens: 0, completion_tokens: 0 }, { prompt_tokens: "9", completion_tokens: -1 }])(
    "reports nothing for %j",
    (usage) => expect(readUsage(usage)).toEqual({}),
  );
});
