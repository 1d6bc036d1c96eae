import { tryParseJson } from "../../lib/json.js";
import { unreadable } from "../provider/fields.js";
import type { PartialArg } from "./wire.js";

type Step = string | number;

/** An object or array that is still being written, with the keys or indexes that it has been given. */
interface Container {
  readonly isArray: boolean;
  readonly steps: Set<Step>;
  current?: Step;
}

const STEP = /\.([^.[]+)|\[(\d+)\]|\[(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\]/gy;

/**
 * Turns Vertex's `partialArgs`, which are values addressed by JSON path in document order, into JSON text.
 * The text is valid only once `finish` has been added, so a call that is cut short can never pass for a whole one.
 */
export class PartialArgsWriter {
  private readonly containers: Container[] = [];
  /** The path of the string whose closing quote is still to be written. */
  private stringPath: string | undefined;
  /** Whether the last value promised more of itself. */
  isMidValue = false;

  /** The text that one value adds. */
  write(arg: PartialArg): string {
    const { jsonPath = "", stringValue } = arg;
    const isString = typeof stringValue === "string";
    const value = stringValue ?? arg.numberValue ?? arg.boolValue ?? ("nullValue" in arg ? null : undefined);
    this.isMidValue = arg.willContinue === true;
    if (value === undefined) return "";
    const json = JSON.stringify(value);
    if (isString && jsonPath === this.stringPath) return json.slice(1, -1);
    const lead = this.closeString() + this.moveTo(jsonPath);
    if (!isString) return lead + json;
    this.stringPath = jsonPath;
    return lead + json.slice(0, -1);
  }

  /** The text that closes the arguments. */
  finish(): string {
    return this.closeString() + this.closeTo(0);
  }

  private moveTo(path: string): string {
    const steps = parsePath(`${path}`);
    let shared = 0;
    while (shared < steps.length - 1 && this.containers[shared]?.current === steps[shared]) shared++;
    let text = this.closeTo(shared + 1);
    for (let depth = shared; depth < steps.length; depth++) {
      const step = steps[depth]!;
      const isIndex = typeof step === "number";
      const container = (this.containers[depth] ??= { isArray: isIndex, steps: new Set() });
      const { size } = container.steps;
      const follows = container.isArray ? step === size : !isIndex && !container.steps.has(step);
      // A shared step with no container under it already holds a plain value.
      if (!follows || (size === 0 && depth === shared && depth > 0)) {
        throw unreadable(`the tool argument ${path} out of order`);
      }
      container.steps.add(step);
      container.current = step;
      text += size > 0 ? "," : isIndex ? "[" : "{";
      if (!isIndex) text += `${JSON.stringify(step)}:`;
    }
    return text;
  }

  private closeString(): string {
    if (this.stringPath === undefined) return "";
    this.stringPath = undefined;
    return '"';
  }

  private closeTo(depth: number): string {
    let text = "";
    while (this.containers.length > depth) text += this.containers.pop()!.isArray ? "]" : "}";
    return text;
  }
}

/** The keys and indexes of an RFC 9535 path to one value, such as `$.files[0]['full name']`. */
function parsePath(path: string): Step[] {
  const steps: Step[] = [];
  let length = 1;
  for (const [whole, name, index, single, double] of path.slice(1).matchAll(STEP)) {
    steps.push(name ?? (index ? Number(index) : unescapeName(single ?? double!)));
    length += whole.length;
  }
  if (path[0] === "$" && steps.length > 0 && length === path.length) return steps;
  throw unreadable(`a tool argument with the invalid path "${path}"`);
}

function unescapeName(name: string): string {
  const asJson = name.replace(/\\.|"/g, (match) => (match === "\\'" ? "'" : match === '"' ? '\\"' : match));
  return (tryParseJson(`"${asJson}"`) as string | undefined) ?? name;
}
