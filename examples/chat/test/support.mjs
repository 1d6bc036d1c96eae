import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { startLoopback } from "rx-assistant/testing/server";

/** A provider whose one answer the test writes piece by piece, so that nothing depends on the machine's speed. */
export async function startDictatedModel() {
  const body = new PassThrough();
  const provider = await startLoopback({ responses: [{ headers: { "content-type": "text/event-stream" }, body }] });
  const chunk = (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, ...choice }] })}\n\n`;
  return {
    ...provider,
    model: () => provider.model("openai-completions"),
    say: (content) => body.write(chunk({ delta: { content } })),
    call: (fragment) => body.write(chunk({ delta: { tool_calls: [{ index: 0, ...fragment }] } })),
    finish: () => body.end(`${chunk({ finish_reason: "stop" })}data: [DONE]\n\n`),
  };
}

/** Waits for an element to hold exactly this text, white space included. */
export async function hasText(locator, expected) {
  const exactly = new RegExp(`^${expected.replace(/[^\w\s]/gu, (sign) => (sign < "~" ? `\\${sign}` : sign))}$`);
  await locator
    .filter({ hasText: exactly })
    .waitFor()
    .catch(() => undefined);
  assert.equal(await locator.textContent(), expected);
}
