import { printable, type Column, type Mark } from "./layOut.js";

/** Draws columns as lines of text, under their times. `pointAt` gets a caret. */
export function drawText(names: readonly string[], columns: readonly Column[], pointAt?: Mark): string {
  const rows = names.map(() => "");
  let times = "";
  let caret = "";
  let width = 0;

  columns.forEach(({ time, marks }, index) => {
    const previous = columns[index - 1];
    const isNewTime = time !== previous?.time;
    const hasValue = [...marks, ...(previous?.marks ?? [])].some((mark) => mark?.kind === "value");
    const gap = !previous ? 0 : isNewTime ? Math.max(2, times.length + 1 - width) : hasValue ? 1 : 0;
    const start = width + gap;
    width = start + Math.max(...Array.from(marks, (mark) => mark?.label.length ?? 0));
    if (isNewTime) times += " ".repeat(start - times.length) + time;
    if (pointAt && marks.includes(pointAt)) caret = `${" ".repeat(start)}^`;
    rows.forEach((row, lane) => {
      if (marks[lane]) rows[lane] += " ".repeat(start - row.length) + marks[lane].label;
    });
  });

  const headings = ["ms", ...names.map(printable), ""];
  const margin = Math.max(...headings.map(({ length }) => length)) + 2;
  const lines = [times, ...rows, ...(caret ? [caret] : [])];
  return lines.map((line, index) => (headings[index]!.padEnd(margin) + line).trimEnd()).join("\n");
}
