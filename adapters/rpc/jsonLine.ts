// JSON allows these as they are, but some line readers split on them, and a terminal would obey them.
const RISKY = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** One record of JSONL. A tool's `details` are left out of a record that JSON cannot hold, such as a circular one. */
export function jsonLine(record: object): string {
  let json: string;
  try {
    json = JSON.stringify(record);
  } catch {
    json = JSON.stringify(record, (key, value: unknown) => (key === "details" ? undefined : value));
  }
  return `${json.replace(RISKY, (risky) => `\\u${risky.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
}
