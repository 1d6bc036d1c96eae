import { StreamingJsonParser } from "./StreamingJsonParser.js";

const FENCE_OPENING = /^\s*(```(json)?)?/i;
const FENCE_CLOSING = "```";

/** The JSON of an answer, without the Markdown fence that a model may put round it. */
export function withoutFence(text: string): string {
  const json = text.replace(FENCE_OPENING, "").trimEnd();
  return json.endsWith(FENCE_CLOSING) ? json.slice(0, -FENCE_CLOSING.length) : json;
}

/** Previews the JSON of an answer while its text streams. */
export class JsonPreview {
  private readonly parser = new StreamingJsonParser();
  /** The text so far, for as long as it may be the opening of a fence. */
  private opening: string | undefined = "";
  private shown: unknown;

  /** Reads a delta, and gives the value if it has grown. */
  push(delta: string): unknown {
    if (this.opening === undefined) {
      this.parser.push(delta);
    } else {
      const text = (this.opening + delta).trimStart();
      this.opening = "```json".startsWith(text.toLowerCase()) ? text : undefined;
      if (this.opening === undefined) this.parser.push(text.replace(FENCE_OPENING, ""));
    }
    const value = this.parser.preview();
    return value === this.shown ? undefined : (this.shown = value);
  }
}
