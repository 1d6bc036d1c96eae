import fc from "fast-check";

/** Lengths to cut something into, used in rotation. */
export const chunkLengths = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 300 })), {
  minLength: 1,
  maxLength: 12,
});

/** Cuts a string or bytes into pieces of those lengths. */
export function cut(whole, lengths) {
  const pieces = [];
  for (let at = 0; at < whole.length;) pieces.push(whole.slice(at, (at += lengths[pieces.length % lengths.length])));
  return pieces;
}
