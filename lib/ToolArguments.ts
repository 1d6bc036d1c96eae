import { describeError } from "./failure.js";
import { GrowingText } from "./GrowingText.js";
import { isJsonObject, type JsonObject } from "./json.js";
import type { ToolCall } from "./messages.js";
import { parseStreamingJson } from "./parseStreamingJson.js";
import { MAX_JSON_DEPTH, StreamingJsonParser } from "./StreamingJsonParser.js";

type ArgumentFields = Pick<ToolCall, "arguments" | "argumentsError" | "argumentsText">;

const NO_ARGUMENTS: JsonObject = {};

/** The arguments of one tool call while they stream. It is kept beside the message, never on it. */
export class ToolArguments {
  private readonly parser = new StreamingJsonParser();
  private readonly text = new GrowingText();

  /** Whether no text has come. */
  get isEmpty(): boolean {
    return this.text.value === "";
  }

  /** Reads a delta and gives the preview. */
  push(delta: string): JsonObject {
    this.text.append(delta);
    this.parser.push(delta);
    return asObject(this.parser.preview());
  }

  /** The verdict on the whole text, or on the provider's restatement of it. No text, or `null`, means no arguments. */
  finish(restated: string = this.text.value): ArgumentFields {
    if (restated !== this.text.value) {
      const replacement = new ToolArguments();
      replacement.push(restated);
      return replacement.finish();
    }
    if (this.parser.tooDeep) return this.refuse(`The arguments nest more than ${MAX_JSON_DEPTH} levels deep.`, {});
    if (this.text.value.trim() === "") return { arguments: {} };
    let value: unknown;
    try {
      value = JSON.parse(this.text.value) ?? {};
    } catch (error) {
      return this.refuse(
        `The arguments are not valid JSON: ${describeError(error)}`,
        parseStreamingJson(this.text.value),
      );
    }
    return isJsonObject(value) ? { arguments: value } : this.refuse("The arguments are not a JSON object.", {});
  }

  /** The fields of a call that must not run. */
  refuse(argumentsError: string, salvaged: JsonObject = asObject(this.parser.current())): ArgumentFields {
    return { arguments: salvaged, argumentsError, argumentsText: this.text.value };
  }
}

function asObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : NO_ARGUMENTS;
}
