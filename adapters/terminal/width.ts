import stringWidth from "string-width";

const EMOJI = /^\p{Emoji_Presentation}|^\p{Emoji}[\ufe0f\p{Emoji_Modifier}]/u;
// Marks, format characters, and the vowels and finals of decomposed Hangul share the cell of what precedes them.
const ZERO_WIDTH = /(?!\u00ad)[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/gu;
const MAX_CACHED_WIDTHS = 10_000;

const widths = new Map<string, number>();
let segmenter: Intl.Segmenter | undefined;

/** Whether each code unit of a text is one character, one column wide. */
export function isPrintableAscii(text: string): boolean {
  return /^[ -~]*$/.test(text);
}

/** The characters of a text, as a reader counts them. Keep it short: Node 20 takes quadratic time to segment. */
export function* graphemesOf(text: string): Iterable<string> {
  if (isPrintableAscii(text)) return yield* text;
  segmenter ??= new Intl.Segmenter();
  for (const { segment } of segmenter.segment(text)) yield segment;
}

/** The columns that one grapheme takes. */
export function graphemeWidth(grapheme: string): number {
  let width = widths.get(grapheme);
  if (width === undefined) {
    const base = grapheme.replace(ZERO_WIDTH, "");
    // string-width 4, the last that CommonJS can load, predates many emoji and counts `©` or `↔` as two columns.
    width = EMOJI.test(grapheme) ? 2 : /^\p{Emoji}$/u.test(base) ? 1 : stringWidth(base);
    if (widths.size >= MAX_CACHED_WIDTHS) widths.clear();
    widths.set(grapheme, width);
  }
  return width;
}

/** The columns that a row of safe, unstyled text takes. */
export function widthOf(row: string): number {
  if (isPrintableAscii(row)) return row.length;
  let width = 0;
  for (const grapheme of graphemesOf(row)) width += graphemeWidth(grapheme);
  return width;
}
