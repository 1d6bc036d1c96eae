import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The recorded responses of an API that end in a plain stop, with the text that each should give. */
export function recordingsOf(api) {
  const folder = join(process.env.RX_ASSISTANT_SHARED, "recordings", api);
  const read = (name) => readFileSync(join(folder, name), "utf8");
  return readdirSync(folder)
    .filter((name) => name.endsWith(".expected.json"))
    .map((name) => ({ ...JSON.parse(read(name)).expect, lines: read(name.replace("expected.json", "jsonl")) }))
    .filter(({ stopReason, text }) => stopReason === "stop" && text)
    .map(({ text, lines }) => ({
      text,
      events: lines
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    }));
}
