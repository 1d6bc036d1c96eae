import { isObservable, Subscription, type Observable } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { now } from "../../../lib/now.js";
import { isEvent, layerOf, streamEventOf } from "../layers.js";
import { markOf, type Mark } from "./layOut.js";

/** A run, which is drawn as its layers; or Observables of anything, each drawn on a line under its name. */
export type TimelineSource = Observable<AnyEvent> | Readonly<Record<string, Observable<unknown>>>;

/** Runs the source in virtual time, and gives the marks of each line by its name. */
export function captureLanes(source: TimelineSource): Record<string, Mark[]> {
  const sources = isObservable(source) ? { run: source } : source;
  const lanes: Record<string, Mark[]> = {};
  const running = new Subscription();
  new TestScheduler(() => {}).run(() => {
    for (const [name, values$] of Object.entries(sources)) {
      const marks: Mark[] = (lanes[name] = []);
      const subscription = values$.subscribe({
        next: (value) => marks.push(markOf(now(), value)),
        error: (value: unknown) => marks.push({ time: now(), label: "#", kind: "end", value }),
        complete: () => marks.push({ time: now(), label: "|", kind: "end" }),
      });
      running.add(subscription);
    }
  });
  running.unsubscribe();
  if (Object.values(lanes).every((marks) => marks.length === 0)) {
    throw new Error(
      "Nothing happened in virtual time. To draw a run that does real I/O, record it and draw its replay.",
    );
  }
  return isObservable(source) ? splitLayers(lanes.run!) : lanes;
}

function splitLayers(marks: Mark[]): Record<string, Mark[]> {
  const stream = marks.flatMap(({ time, value }) => {
    const event = isEvent(value) && streamEventOf(value);
    return event ? markOf(time, event) : [];
  });
  const has = (layer: string) => marks.some(({ value }) => layerOf(value) === layer);
  if (has("session")) return { stream, agent: marks.filter(({ value }) => layerOf(value) === "agent"), session: marks };
  return has("agent") ? { stream, agent: marks } : { stream: marks };
}
