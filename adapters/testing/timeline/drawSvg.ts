import { deltaOf, type AnyEvent } from "../../../lib/anyEvent.js";
import { MEANINGS } from "../marbles/symbols.js";
import { brief, printable, type Column, type Mark } from "./layOut.js";

const MARGIN = 12;
const RADIUS = 10;
const ROW = 38;
const CHARACTER = 7.3;
const KEY_ROW = 20;
const MOMENT_GAP = 10;
const MIN_WIDTH = 760;

// White on each of these, and the grey of the captions, can be read on a light page and on a dark one.
const GREY = "#77828e";
const COLOURS: readonly (readonly [symbols: string, colour: string])[] = [
  ["[w]", "#1f6feb"],
  ["{h}", "#8250df"],
  ["<j>", "#bc4c00"],
  ["XpxOo", "#9a6700"],
  ["sdMmUu", "#1a7f37"],
  ["AaTt", "#636c76"],
  ["eb", "#cf222e"],
  ["zRrCcSYyqnil$", "#bf3989"],
];
const VALUE_COLOUR = "#0e7c86";

/** Draws columns as marbles on lines, under their times and above a key. */
export function drawSvg(names: readonly string[], columns: readonly Column[], title: string): string {
  const left = MARGIN * 2 + Math.max(2, ...names.map((name) => widthOf(printable(name))));
  const rowY = (lane: number) => MARGIN + 34 + lane * ROW;
  const bottom = rowY(names.length - 1) + ROW / 2;
  const grid = [caption(MARGIN, MARGIN + 4, "ms")];
  const marbles: string[] = [];
  let x = left;
  let captionEnd = 0;

  columns.forEach(({ time, marks }, index) => {
    if (time !== columns[index - 1]?.time) {
      x = Math.max(x + MOMENT_GAP, captionEnd + MOMENT_GAP);
      captionEnd = x + widthOf(`${time}`);
      grid.push(caption(x, MARGIN + 4, `${time}`), line(x - 4, MARGIN - 2, x - 4, bottom, 'opacity=".3"'));
    }
    const width = Math.max(...Array.from(marks, marbleWidth)) + 2;
    marks.forEach((mark, lane) => mark && marbles.push(marble(mark, x + width / 2, rowY(lane))));
    x += width;
  });

  const right = Math.max(x, captionEnd) + MARGIN;
  names.forEach((name, lane) =>
    grid.push(caption(MARGIN, rowY(lane), name), line(left, rowY(lane), right, rowY(lane))),
  );
  const width = Math.max(right + MARGIN, MIN_WIDTH);
  const key = drawKey(columns, bottom + KEY_ROW, width);
  const height = key.bottom;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12">`,
    `<title>${escape(title)}</title>`,
    ...grid,
    ...marbles,
    ...key.shapes,
    "</svg>\n",
  ].join("\n");
}

function marble(mark: Mark, x: number, y: number): string {
  if (mark.label === "|" && mark.kind === "end") return line(x, y - RADIUS, x, y + RADIUS, 'stroke-width="2"');
  const width = marbleWidth(mark);
  const colour = mark.kind === "value" ? VALUE_COLOUR : colourOf(mark.kind === "end" ? "e" : mark.label);
  return (
    `<g><title>${escape(tooltipOf(mark))}</title>` +
    `<rect x="${x - width / 2}" y="${y - RADIUS}" width="${width}" height="${2 * RADIUS}" rx="${RADIUS}" fill="${colour}"/>` +
    `${letter(x, y, mark.label)}</g>`
  );
}

function tooltipOf({ kind, label, value }: Mark): string {
  if (kind !== "event") return brief(value, 200);
  const delta = deltaOf(value as AnyEvent)?.delta;
  return MEANINGS.get(label) + (delta === undefined ? "" : ` ${brief(delta, 200)}`);
}

function drawKey(columns: readonly Column[], top: number, width: number): { shapes: string[]; bottom: number } {
  const used = new Set(columns.flatMap(({ marks }) => marks.map((mark) => mark?.kind === "event" && mark.label)));
  const shapes: string[] = [];
  let [x, y] = [MARGIN, top];
  for (const symbol of COLOURS.flatMap(([symbols]) => [...symbols]).filter((symbol) => used.has(symbol))) {
    const meaning = MEANINGS.get(symbol)!;
    const entryWidth = widthOf(meaning) + 30;
    if (x + entryWidth > width) [x, y] = [MARGIN, y + KEY_ROW];
    shapes.push(`<circle cx="${x + 7}" cy="${y}" r="7.5" fill="${colourOf(symbol)}"/>`, letter(x + 7, y, symbol));
    shapes.push(caption(x + 18, y, meaning));
    x += entryWidth;
  }
  return { shapes, bottom: y + KEY_ROW };
}

function colourOf(symbol: string): string {
  return COLOURS.find(([symbols]) => symbols.includes(symbol))![1];
}

function marbleWidth(mark: Mark | undefined): number {
  return mark?.kind === "value" ? widthOf(mark.label) + RADIUS + 2 : 2 * RADIUS;
}

function widthOf(text: string): number {
  return Math.ceil(text.length * CHARACTER);
}

function letter(x: number, y: number, text: string): string {
  return `<text x="${x}" y="${y + 4}" text-anchor="middle" fill="#fff">${escape(text)}</text>`;
}

function caption(x: number, y: number, text: string): string {
  return `<text x="${x}" y="${y + 4}" fill="${GREY}">${escape(text)}</text>`;
}

function line(x1: number, y1: number, x2: number, y2: number, attribute?: string): string {
  return `<path d="M${x1} ${y1}L${x2} ${y2}" stroke="${GREY}"${attribute ? ` ${attribute}` : ""}/>`;
}

function escape(text: string): string {
  return printable(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}
