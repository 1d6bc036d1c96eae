/** Writes back a value that `JSON.parse` made, which may nest deeper than `JSON.stringify` can follow. */
export function stringifyParsed(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return stringifyWithoutRecursion(value);
  }
}

function stringifyWithoutRecursion(root: unknown): string {
  const textOrContainer = (value: unknown): string | object =>
    typeof value === "object" && value !== null ? value : JSON.stringify(value);
  const pending = [textOrContainer(root)];
  let text = "";
  for (let next; (next = pending.pop()) !== undefined;) {
    if (typeof next === "string") {
      text += next;
      continue;
    }
    const isArray = Array.isArray(next);
    const entries = Object.entries(next);
    text += isArray ? "[" : "{";
    pending.push(isArray ? "]" : "}");
    for (let i = entries.length - 1; i >= 0; i--) {
      const [key, value] = entries[i]!;
      pending.push(textOrContainer(value), `${i > 0 ? "," : ""}${isArray ? "" : `${JSON.stringify(key)}:`}`);
    }
  }
  return text;
}
