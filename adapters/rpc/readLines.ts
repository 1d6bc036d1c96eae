const LF = 0x0a;

/** Stands for a line that was longer than the limit. Its bytes were dropped as they came. */
export const TOO_LONG: unique symbol = Symbol("too long");

/**
 * The bytes of each line, split on LF alone: `readline` also splits on CR, U+2028 and U+2029, and has no limit.
 * A last line needs no LF.
 */
export async function* readLines(
  input: AsyncIterable<Uint8Array | string>,
  maxBytes: number,
): AsyncIterable<Buffer | typeof TOO_LONG> {
  let pieces: Uint8Array[] = [];
  let length = 0;

  for await (const chunk of input) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    for (let start = 0; start < bytes.length;) {
      const lineFeed = bytes.indexOf(LF, start);
      const end = lineFeed < 0 ? bytes.length : lineFeed;
      const wasTooLong = length > maxBytes;
      length += end - start;
      if (length <= maxBytes) {
        pieces.push(bytes.subarray(start, end));
      } else if (!wasTooLong) {
        pieces = [];
        yield TOO_LONG;
      }
      if (lineFeed >= 0) {
        if (length <= maxBytes) yield Buffer.concat(pieces);
        [pieces, length] = [[], 0];
      }
      start = end + 1;
    }
  }
  if (pieces.length > 0) yield Buffer.concat(pieces);
}
