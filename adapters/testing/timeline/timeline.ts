import { captureLanes, type TimelineSource } from "./captureLanes.js";
import { drawSvg } from "./drawSvg.js";
import { drawText } from "./drawText.js";
import { layOut } from "./layOut.js";

/**
 * Runs `source` in virtual time, and draws its layers as aligned lines of marbles.
 *
 * @example
 * console.log(timelineText(agentLoop("Hi", { messages: [] }, faux).pipe(toSessionEvents())));
 */
export function timelineText(source: TimelineSource): string {
  const lanes = captureLanes(source);
  return drawText(Object.keys(lanes), layOut(Object.values(lanes), "event"));
}

/** `timelineText` as an SVG document, for light and dark pages alike. `title` is read out by screen readers. */
export function timelineSvg(source: TimelineSource, title = "A timeline of events"): string {
  const lanes = captureLanes(source);
  return drawSvg(Object.keys(lanes), layOut(Object.values(lanes), "event"), title);
}
