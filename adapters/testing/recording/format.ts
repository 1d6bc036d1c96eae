import { isJsonObject, tryParseJson } from "../../../lib/json.js";
import type { WireRecord } from "../../wire/records.js";
import { isEvent } from "../layers.js";

/** The records of a run, each with its time in milliseconds from the subscription. */
interface Recording {
  readonly entries: readonly { readonly at: number; readonly event: WireRecord; readonly line: number }[];
  readonly endsAt: number;
}

const FORMAT = "rx-assistant-recording";
const VERSION = 1;

/** The text of a recording. It is pure ASCII, so that no editor's choice of encoding can change it. */
export function formatRecording(events: readonly string[], times: readonly number[], endsAt: number): string {
  const lines = [
    JSON.stringify({ format: FORMAT, version: VERSION }),
    ...events.map((event, index) => `{"at":${times[index]},"event":${event}}`),
    `{"at":${endsAt},"end":true}\n`,
  ];
  return lines.join("\n").replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Reads a recording. Throws an error that names the line and the cause if it is not whole. */
export function parseRecording(text: string): Recording {
  if (typeof text !== "string") throw new TypeError('A recording is text: read its file with the encoding "utf8".');
  // `trim` also takes off a byte order mark.
  const lines = text.split(/\r\n?|\n/).map((content, index) => ({ content: content.trim(), line: index + 1 }));
  const [header, ...rest] = lines.filter(({ content }) => content).map(({ content, line }) => parseLine(content, line));
  if (header?.format !== FORMAT) throw new SyntaxError(`This is not a recording: it does not begin with "${FORMAT}".`);
  if (header.version !== VERSION) {
    throw new SyntaxError(
      `The recording is of version ${JSON.stringify(header.version)}, and only version ${VERSION} can be read.`,
    );
  }
  const end = rest.pop();
  if (end?.end !== true) throw new SyntaxError('The recording is cut short: its last line is not an "end" line.');

  let previous = 0;
  const timeOf = ({ at, line }: typeof end): number => {
    if (typeof at === "number" && at >= previous) return (previous = at);
    throw badLine(line, `has the time ${JSON.stringify(at)}, where a number from ${previous} up is needed`);
  };
  const entries = rest.map((entry) => {
    if (!isEvent(entry.event)) throw badLine(entry.line, "has no event of a known type");
    return { at: timeOf(entry), event: entry.event as WireRecord, line: entry.line };
  });
  return { entries, endsAt: timeOf(end) };
}

/** The error for a line that cannot be used. */
export function badLine(line: number, problem: string): SyntaxError {
  return new SyntaxError(`Line ${line} of the recording ${problem}.`);
}

function parseLine(content: string, line: number): { readonly [field: string]: unknown; readonly line: number } {
  const value = tryParseJson(content);
  if (!isJsonObject(value)) throw badLine(line, "is not a JSON object. A recording has one on each line, in UTF-8");
  return { ...value, line };
}
