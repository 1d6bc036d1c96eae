import { GrowingText } from "./GrowingText.js";
import { tryParseJson } from "./json.js";

/** The deepest nesting that is read. Much deeper values overflow the stack of `JSON.stringify`. */
export const MAX_JSON_DEPTH = 1024;

// Copying is priced in array slots. A snapshot within the allowance is always made; a dearer one is paid for by the
// characters read since the last, at a better rate when it would show a new item of a list that is not very long.
const CONTAINER_COST = 8;
const KEY_COST = 16;
const ALLOWANCE = 1024;
const VERY_LONG_LIST = 8192;
const CREDIT_PER_CHARACTER = 8;
const CREDIT_PER_CHARACTER_FOR_NEW_MEMBER = 256;

const ESCAPES: Readonly<Record<string, string>> = {
  '"': '"',
  "\\": "\\",
  "/": "/",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
};
const LONG_STRING = 256;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
const SCALAR_CHARACTER = /[\w.+-]/;

type Members = unknown[] | Record<string, unknown>;
type State =
  "value" | "firstValue" | "key" | "firstKey" | "colon" | "next" | "string" | "keyString" | "scalar" | "stuck";

interface OpenContainer {
  /** The finished members. */
  readonly members: Members;
  key: string;
  cost: number;
}

/**
 * Reads JSON as it arrives, each character once, and gives immutable previews of it.
 *
 * A preview shows strings as far as they have come, and numbers and literals once they are complete. Finished values
 * keep their identity between previews. At text that is not JSON the preview stops growing; `JSON.parse` is the judge.
 */
export class StreamingJsonParser {
  /** Whether the text nests deeper than `MAX_JSON_DEPTH`. */
  tooDeep = false;

  private readonly open: OpenContainer[] = [];
  private state: State = "value";
  private token = "";
  private longString: GrowingText | undefined;
  private escape = "";
  private finished: unknown;
  private shown: unknown;
  private changed = false;
  private copyCost = 0;
  private hasNewMember = false;
  private unshownCharacters = 0;

  /** Reads more text. */
  push(text: string): void {
    this.unshownCharacters += text.length;
    let at = 0;
    while (at < text.length && this.state !== "stuck") {
      if (this.state === "string" || this.state === "keyString") {
        at = this.escape ? this.readEscape(text, at) : this.readString(text, at);
      } else if (this.state === "scalar") {
        if (SCALAR_CHARACTER.test(text[at]!)) this.token += text[at++];
        else this.endScalar();
      } else {
        if (text.charCodeAt(at) > SPACE) this.readPunctuation(text[at]!);
        at++;
      }
    }
  }

  /** The value so far. To keep copying linear, a very large open container may trail the text. */
  preview(): unknown {
    const rate = this.hasNewMember ? CREDIT_PER_CHARACTER_FOR_NEW_MEMBER : CREDIT_PER_CHARACTER;
    return this.copyCost <= ALLOWANCE + this.unshownCharacters * rate ? this.current() : this.shown;
  }

  /** The value so far, whatever it costs to copy. */
  current(): unknown {
    if (!this.changed) return this.shown;
    let value = this.state === "string" ? this.token : this.finished;
    for (let depth = this.open.length - 1; depth >= 0; depth--) {
      const { members, key } = this.open[depth]!;
      if (Array.isArray(members)) value = value === undefined ? members.slice() : members.concat([value]);
      else value = value === undefined ? { ...members } : setMember({ ...members }, key, value);
    }
    this.changed = this.hasNewMember = false;
    this.unshownCharacters = 0;
    return (this.shown = value);
  }

  private readString(text: string, start: number): number {
    let at = start;
    let code = 0;
    while (at < text.length && (code = text.charCodeAt(at)) !== QUOTE && code !== BACKSLASH) at++;
    if (at > start) this.extendString(text.slice(start, at));
    if (at === text.length) return at;
    if (code === BACKSLASH) {
      this.escape = "\\";
      return at + 1;
    }
    this.longString = undefined;
    if (this.state === "keyString") {
      this.open.at(-1)!.key = this.token;
      this.state = "colon";
    } else {
      this.endValue(this.token);
    }
    return at + 1;
  }

  private readEscape(text: string, at: number): number {
    const escape = (this.escape += text[at]);
    if (escape[1] === "u" && escape.length < 6) return at + 1;
    const character = /^\\u[\da-f]{4}$/i.test(escape)
      ? String.fromCharCode(parseInt(escape.slice(2), 16))
      : ESCAPES[escape[1]!];
    this.escape = "";
    if (character === undefined) this.stick();
    else this.extendString(character);
    return at + 1;
  }

  private extendString(text: string): void {
    // Most strings come in one or two pieces.
    if (this.token.length < LONG_STRING) this.token += text;
    else this.token = (this.longString ??= new GrowingText(this.token)).append(text).value;
    if (this.state === "string") this.changed = true;
  }

  private readPunctuation(character: string): void {
    const { state } = this;
    const parent = this.open.at(-1);
    const inArray = Array.isArray(parent?.members);
    const mayClose = parent && (state === "next" || state === "firstKey" || state === "firstValue");
    if (mayClose && character === (inArray ? "]" : "}")) {
      this.open.pop();
      this.copyCost -= parent.cost;
      this.endValue(parent.members);
    } else if (state === "value" || state === "firstValue") {
      this.startValue(character);
    } else if (character === '"' && (state === "key" || state === "firstKey")) {
      this.token = "";
      this.state = "keyString";
    } else if (character === ":" && state === "colon") {
      this.state = "value";
    } else if (character === "," && state === "next" && parent) {
      this.state = inArray ? "value" : "key";
    } else {
      this.stick();
    }
  }

  private startValue(character: string): void {
    if (character === '"') {
      this.token = "";
      this.state = "string";
      this.changed = true;
    } else if (character !== "{" && character !== "[") {
      this.token = character;
      this.state = "scalar";
    } else if (this.open.length === MAX_JSON_DEPTH) {
      this.tooDeep = true;
      this.stick();
    } else {
      this.open.push({ members: character === "[" ? [] : {}, key: "", cost: CONTAINER_COST });
      this.copyCost += CONTAINER_COST;
      this.state = character === "[" ? "firstValue" : "firstKey";
      this.changed = true;
    }
  }

  private endScalar(): void {
    const value = tryParseJson(this.token);
    if (value === undefined) this.stick();
    else this.endValue(value);
  }

  private endValue(value: unknown): void {
    const parent = this.open.at(-1);
    this.state = "next";
    this.changed = true;
    if (!parent) {
      this.finished = value;
      return;
    }
    const { members } = parent;
    const cost = Array.isArray(members) ? 1 : KEY_COST;
    if (Array.isArray(members)) members.push(value);
    else setMember(members, parent.key, value);
    parent.cost += cost;
    this.copyCost += cost;
    if (cost === 1 && parent.cost * 2 > this.copyCost && parent.cost < VERY_LONG_LIST) this.hasNewMember = true;
  }

  private stick(): void {
    this.current();
    this.state = "stuck";
  }
}

function setMember(object: Record<string, unknown>, key: string, value: unknown): Record<string, unknown> {
  // Assigning to __proto__ would change the prototype; JSON.parse makes it an ordinary field.
  if (key === "__proto__")
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else object[key] = value;
  return object;
}
