// JSON.stringify writes whole pairs as they are, so an escaped surrogate is a lone one. Escaped backslashes are
// matched too, so that the text after one is not taken for an escape.
const ESCAPE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

/** `JSON.stringify`, with each lone surrogate replaced by U+FFFD. Providers refuse JSON that has one. */
export function stringifyWellFormed(value: object): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud") ? json.replace(ESCAPE, (escape) => (escape.length > 2 ? "\ufffd" : escape)) : json;
}
