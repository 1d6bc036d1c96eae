/** @jest-environment jsdom */
import { from, NEVER, of } from "rxjs";
import { agentLoop, throttleRender, toSessionEvents, toTextDeltas } from "rx-assistant/operators";
import { createFaux, eventsOf, rateLimit, text, timelineSvg, timelineText } from "rx-assistant/testing";

const ask = (response) => {
  const { model, streamFn } = createFaux({ responses: [response], intervalMs: 5 });
  return streamFn(model, { messages: [] });
};

describe("timelineText", () => {
  it("aligns the three layers of a run", () => {
    const faux = createFaux({ responses: [rateLimit(30_000), "Hi"], intervalMs: 10 });
    const resume = (messages) => agentLoop([], { messages }, faux);
    expect(
      timelineText(agentLoop("Hello", { messages: [] }, faux).pipe(toSessionEvents({ resume }))).split("\n"),
    ).toEqual([
      "ms       0          30000 30010 30020 30030 30040",
      "stream        e       s   [     w     ]     d",
      "agent    ATUuMeta   ATM   [     w     ]     m ta",
      "session  ATUuMetaR  ATM   [     w     ]     mrtaz|",
    ]);
  });

  it("draws named lines, of events or of other values", () => {
    const source = ask(text("a", "b", "\x1b"));
    const lanes = { source, throttled: source.pipe(throttleRender()), text: source.pipe(toTextDeltas()) };
    expect(timelineText(lanes).split("\n")).toEqual([
      "ms         0  5  10   15   20        25  30",
      "source     s  [  w    w    w          ]  d|",
      "throttled  s  [  w                   w]  d|",
      'text             "a"  "b"  "\\u001b"       |',
    ]);
  });

  it("draws only the layers that a source has", () => {
    expect(timelineText(from(eventsOf("stream", "sd")))).toBe("ms      0\nstream  sd|");
  });

  it("says so when nothing happens in virtual time", () => {
    expect(() => timelineText(NEVER)).toThrow("record it and draw its replay");
  });
});

describe("timelineSvg", () => {
  it("keeps text from models, names and titles as text", () => {
    const markup = '</title><script>&"\0\ud800';
    const svg = timelineSvg({ [markup]: ask(text(markup)), values: of(markup) }, markup);
    const { documentElement } = new DOMParser().parseFromString(svg, "image/svg+xml");
    const tags = new Set([...documentElement.querySelectorAll("*")].map(({ tagName }) => tagName));
    expect([...tags].sort()).toEqual(["circle", "g", "path", "rect", "text", "title"]);
    expect(documentElement.textContent).toContain('text_delta "</title><script>&');
  });
});
