import { asyncScheduler, from, Observable, Subscription } from "rxjs";
import type { StreamFn } from "../../../lib/AssistantMessageEventStream.js";
import type { AnyEvent } from "../../../lib/anyEvent.js";
import { isTerminalEvent, messageOf, type AssistantMessageEvent } from "../../../lib/events.js";
import { lazyStream } from "../../../lib/lazyStream.js";
import type { Model } from "../../../lib/model.js";
import { now } from "../../../lib/now.js";
import { fromWire } from "../../wire/fromWire.js";
import { FAUX_MODEL } from "../createFaux.js";
import { streamEventOf } from "../layers.js";
import { responseTo } from "../planReply.js";
import { badLine, parseRecording } from "./format.js";

/** Options for `replay` and `createReplay`. */
export interface ReplayOptions {
  /** 2 is twice as fast, and `Infinity` is synchronous. 1 by default. */
  readonly speed?: number;
}

interface Take<T> {
  readonly events: { readonly at: number; readonly event: T }[];
  endsAt: number;
}

/**
 * Plays a recording to each subscriber with its timing: in virtual time under `TestScheduler.run`, else in real time.
 * Throws at once if the text is not a whole recording.
 *
 * @example
 * replay<AgentEvent>(readFileSync("run.jsonl", "utf8")).pipe(toState()).subscribe(render);
 */
export function replay<T extends AnyEvent = AnyEvent>(recording: string, options: ReplayOptions = {}): Observable<T> {
  return play(decode(recording) as Take<T>, options);
}

/**
 * A provider that answers each request with the next response in a recording of any layer, so that your own loop and
 * tools run against what a real model once said.
 */
export function createReplay(recording: string, options: ReplayOptions = {}): { model: Model; streamFn: StreamFn } {
  const takes = responsesIn(decode(recording));
  const responses = takes.map((take) => play(take, options));
  const first = takes[0] && messageOf(takes[0].events[0]!.event);
  let index = 0;
  return {
    model: { ...FAUX_MODEL, ...(first && { id: first.model, api: first.api, provider: first.provider }) },
    streamFn: (model, _context, streamOptions) =>
      lazyStream(model, () => responseTo(responses, { index: index++ }), streamOptions),
  };
}

// The codec gives one event for each record, in order.
function decode(text: string): Take<AnyEvent> {
  const { entries, endsAt } = parseRecording(text);
  const events: Take<AnyEvent>["events"] = [];
  from(entries.map(({ event }) => event))
    .pipe(fromWire<AnyEvent>())
    .subscribe({ next: (event) => events.push({ at: entries[events.length]!.at, event }), error: () => {} });
  if (events.length < entries.length) throw badLine(entries[events.length]!.line, "has a malformed event");
  return { events, endsAt };
}

function responsesIn({ events }: Take<AnyEvent>): Take<AssistantMessageEvent>[] {
  const takes: Take<AssistantMessageEvent>[] = [];
  let current: Take<AssistantMessageEvent> | undefined;
  let requestedAt = 0;
  for (const { at, event: outer } of events) {
    const event = streamEventOf(outer);
    if (!event) {
      // A request is made straight after the event before its response.
      if (!current && outer.type !== "message_start") requestedAt = at;
      continue;
    }
    if (!current) takes.push((current = { events: [], endsAt: 0 }));
    current.events.push({ at: (current.endsAt = at - requestedAt), event });
    if (isTerminalEvent(event)) [current, requestedAt] = [undefined, at];
  }
  return takes;
}

function play<T>({ events, endsAt }: Take<T>, { speed = 1 }: ReplayOptions): Observable<T> {
  if (!(speed > 0)) throw new RangeError(`speed must be above 0, but is ${speed}.`);
  return new Observable<T>((subscriber) => {
    const start = now();
    let timer = Subscription.EMPTY;
    let index = 0;
    // Waits are measured from the start, so that late timers do not add up.
    const advance = (): void => {
      while (!subscriber.closed) {
        const next = events[index];
        const due = Math.round((next?.at ?? endsAt) / speed);
        const wait = due === 0 ? 0 : start + due - now();
        if (wait > 0) return void (timer = asyncScheduler.schedule(advance, wait));
        index++;
        if (next) subscriber.next(next.event);
        else subscriber.complete();
      }
    };
    advance();
    return () => timer.unsubscribe();
  });
}
