import fc from "fast-check";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { stream, textOf, toolCallsOf } from "rx-assistant";
import { LOOPBACK_APIS } from "rx-assistant/testing/server";
import { chunkLengths, cut } from "../support/chunking.js";
import { framed, greeting, KEY, lawfulResult, serve } from "../support/serving.js";
import { describeWithShared, sharedPath } from "../support/shared.js";

function load(api, name) {
  const path = (extension) => sharedPath("recordings", api, `${name}.${extension}`);
  const recording = JSON.parse(readFileSync(path("expected.json"), "utf8"));
  const lines = readFileSync(path("jsonl"), "utf8").split("\n").filter(Boolean);
  if (recording.http) return { ...recording, body: Buffer.from(lines[0]) };
  if (existsSync(path("wire"))) return { ...recording, body: readFileSync(path("wire")) };
  const events = lines.map((line) => JSON.parse(line));
  return { ...recording, body: framed(api, api === "openai-completions" ? [...events, "[DONE]"] : events) };
}

function check(message, { toolCalls, usage, opaque = [], errorIncludes, ...plain }) {
  const thoughts = message.content.filter((block) => block.type === "thinking" && !block.redacted);
  const calls = toolCallsOf(message);
  const thinking = thoughts.map((block) => block.thinking).join("");
  expect({ ...message, text: textOf(message), thinking }).toMatchObject({ ...plain, ...(usage && { usage }) });
  if (errorIncludes) expect(message.errorMessage).toContain(errorIncludes);
  for (const wanted of opaque) {
    expect((wanted.anyOf ?? [wanted]).some((text) => JSON.stringify(message).includes(text))).toBe(true);
  }
  expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(calls.length);
  if (!toolCalls) return;
  const idOf = (call, index) => toolCalls[index]?.id && call.id.split("|")[0];
  expect(calls.map((call, index) => ({ id: idOf(call, index), name: call.name, arguments: call.arguments }))).toEqual(
    toolCalls,
  );
  expect(calls.filter((call) => call.argumentsError)).toEqual([]);
}

describeWithShared("recorded responses", () => {
  const cases = LOOPBACK_APIS.flatMap((api) =>
    readdirSync(sharedPath("recordings", api))
      .filter((file) => file.endsWith(".expected.json"))
      .map((file) => [api, file.replace(".expected.json", "")]),
  );

  it("are all found", () => expect(cases.length).toBeGreaterThanOrEqual(151));

  it.each(cases)("%s %s gives its result, whole and in random chunks", async (api, name) => {
    const { provider, model: id, http, body, expect: expected } = load(api, name);
    const server = await serve(api, [{ ...http, body }], {}, { id, provider });
    check(await lawfulResult(server.call()), expected);

    // A socket may join chunks again, so these are handed over directly.
    for (const lengths of fc.sample(chunkLengths, { seed: body.length, numRuns: 3 })) {
      const fetch = async () => new Response(ReadableStream.from(cut(body, lengths)), http);
      const options = { apiKey: KEY, maxRetries: 0, fetch };
      check(await lawfulResult(stream(server.model(api, { id, provider }), greeting, options)), expected);
    }
  });
});
