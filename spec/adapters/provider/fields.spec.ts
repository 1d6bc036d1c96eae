import { readUsage } from "../../../adapters/openai/readUsage.js";

it("takes a count that overflows a number for an absent one", () => {
  const usage = JSON.parse(
    '{"prompt_tokens":10,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":1e999},"cached_tokens":4}',
  );
  expect(readUsage(usage)).toMatchObject({ input: 6, cacheRead: 4, output: 2 });
});
