import type { AgentEvent } from "../../../lib/agentEvents.js";
import type { AssistantMessageEvent } from "../../../lib/events.js";
import { describeError } from "../../../lib/failure.js";
import { isJsonObject } from "../../../lib/json.js";
import type { AgentSessionEvent } from "../../../lib/sessionEvents.js";
import { checkLayer, type Layer, type LayerEvents } from "../layers.js";
import { createPlanner } from "../planReply.js";
import type { ScriptedResponse } from "../script.js";
import { ResponseSketch } from "./ResponseSketch.js";
import { RunSketch } from "./RunSketch.js";

/** A diagram and its values: the arguments of `cold`, `hot` or `toBe`. */
export type Marbles<T> = [diagram: string, values: Record<string, T>];

const RESPONSE = "[w]{h}<j>eb";
const RUN = `${RESPONSE}AaTtUuMmXpxOo`;
const VOCABULARY: Record<Layer, string> = { stream: `sd${RESPONSE}`, agent: RUN, session: `${RUN}zRrCcSYyqnil$` };

/** RxJS's own syntax, which is a time such as `10ms ` or one of its signs; or else a marble. */
const TOKEN = /(?<=^| )\d+(?:\.\d+)?(?:ms|s|m) |[\s\-()|#^]|(.)/gu;

/** Each event gets a key of its own: outside ASCII, and one code unit long, since RxJS finds `^` by `indexOf`. */
const FIRST_KEY = 0x100;
const MAX_MARBLES = 50_000;

const withMadeUpUsage = new WeakSet<object>();

/** Whether a value is an event of a diagram that was given no usage. It cannot know the prompt, so none is expected. */
export function hasMadeUpUsage(value: object): boolean {
  return withMadeUpUsage.has(value);
}

/** The marbles of a diagram, without its timing. */
export function marblesIn(diagram: string): string {
  return diagram.replace(TOKEN, "$1");
}

/**
 * The events of a diagram, one for each marble, with real snapshots. Its timing is ignored.
 * `responses` give the content of its responses in turn, which is spread over the deltas that are drawn.
 *
 * @example
 * eventsOf("stream", "s[ww]d", "Hi there"); // start, text_start, "Hi t", "here", text_end, done
 */
export function eventsOf<L extends Layer>(
  layer: L,
  diagram: string,
  ...responses: ScriptedResponse[]
): LayerEvents[L][] {
  checkLayer(layer);
  const marbles = [...diagram.matchAll(TOKEN)].filter(([, symbol]) => symbol);
  const symbols = marblesIn(diagram);
  const hasUsage = responses.some((response) => isJsonObject(response) && "usage" in response);
  const plan = createPlanner({});
  let count = 0;
  const nextResponse = () =>
    new ResponseSketch(plan(responses[count++] ?? [], 0), (block) => plan(block, 0).blocks[0]!, `response_${count}`);
  const sketch = layer === "stream" ? nextResponse() : new RunSketch(layer, nextResponse);

  return marbles.map(({ 0: symbol, index }, position) => {
    try {
      if (!VOCABULARY[layer].includes(symbol)) throw new Error(`the ${layer} layer's marbles are ${VOCABULARY[layer]}`);
      const event = sketch.eventAt(symbols, position) as LayerEvents[L];
      if (!hasUsage) withMadeUpUsage.add(event);
      return event;
    } catch (error) {
      throw new Error(`Cannot draw "${symbol}": ${describeError(error)}.\n\n${diagram}\n${"^".padStart(index + 1)}`);
    }
  });
}

/**
 * A diagram of layer 1, to spread into `cold` or `hot`.
 *
 * @example
 * const source = cold(...streamMarbles("-s[w-w]d|", text("Hel", "lo")));
 */
export function streamMarbles(diagram: string, response?: ScriptedResponse): Marbles<AssistantMessageEvent> {
  return withValues(diagram, eventsOf("stream", diagram, response ?? []));
}

/** A diagram of layer 2, to spread into `cold` or `hot`. */
export function agentMarbles(diagram: string, ...responses: ScriptedResponse[]): Marbles<AgentEvent> {
  return withValues(diagram, eventsOf("agent", diagram, ...responses));
}

/** A diagram of layer 3, to spread into `cold` or `hot`. */
export function sessionMarbles(diagram: string, ...responses: ScriptedResponse[]): Marbles<AgentSessionEvent> {
  return withValues(diagram, eventsOf("session", diagram, ...responses));
}

/**
 * Writes a diagram from what happens at each frame, which saves counting the frames that a group takes up.
 *
 * @example
 * atFrames({ 0: "ATUuM", 1000: "[w]mta|" }); // "(ATUuM) 993ms ([w]mta|)"
 */
export function atFrames(frames: Readonly<Record<number, string>>): string {
  let diagram = "";
  let now = 0;
  for (const [frame, marbles] of Object.entries(frames)) {
    const wait = Number(frame) - now;
    if (wait < 0) {
      throw new RangeError(`Frame ${frame} cannot be drawn: in RxJS the group before it lasts until frame ${now}.`);
    }
    const symbols = marbles.replace(/\s/g, "");
    const group = symbols.length > 1 ? `(${symbols})` : symbols;
    diagram += (wait > 0 ? ` ${wait}ms ` : "") + group;
    now += wait + group.length;
  }
  return diagram;
}

function withValues<T>(diagram: string, events: readonly T[]): Marbles<T> {
  if (events.length > MAX_MARBLES) throw new RangeError(`A diagram can have at most ${MAX_MARBLES} marbles.`);
  const keyOf = (index: number) => String.fromCodePoint(FIRST_KEY + index);
  let count = 0;
  return [
    diagram.replace(TOKEN, (token, symbol?: string) => (symbol ? keyOf(count++) : token)),
    Object.fromEntries(events.map((event, index) => [keyOf(index), event])),
  ];
}
