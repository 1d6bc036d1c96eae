// Draws docs/images/*.svg by running the built library in virtual time. With --check, fails if one is out of date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { defer, distinctUntilChanged, interval, map, mergeAll, Subject, timer, zipWith } from "rxjs";
import * as rx from "rx-assistant";
import { createFaux, cutAfter, failure, rateLimit, text, thinking, timelineSvg, toolCall } from "rx-assistant/testing";

const context = { messages: [] };
const hello = text("Hel", "lo", "!");
const call = { type: "toolCall", name: "weather", deltas: ['{"city":', '"Oslo"}'] };
const execute = () => timer(25).pipe(map(() => "Rain"));
const tools = [{ name: "weather", description: "The weather in a city", parameters: { type: "object" }, execute }];

const faux = (responses, intervalMs = 10) => createFaux({ responses, intervalMs });
const ask = ({ model, streamFn }) => streamFn(model, context);
const run = (provider) => rx.agentLoop("Is it raining?", { ...context, tools }, provider);
const through = (name, operator, source) => ({ source, [name]: source.pipe(operator) });
const retrying = (provider) => ({ resume: (messages) => rx.agentLoop([], { messages, tools }, provider) });

// The first line shows each request that the wrapper makes.
function attempts(responses, name, wrap) {
  const provider = faux(responses);
  const requests$ = new Subject();
  const streamFn = (...request) => {
    const response = provider.streamFn(...request);
    requests$.next(response);
    return response;
  };
  return {
    requests: requests$.pipe(mergeAll()),
    [name]: ask({ ...provider, streamFn: wrap({ ...provider, streamFn }) }),
  };
}

const pictures = {
  layers() {
    const provider = faux([rateLimit(2000), toolCall("weather"), text("Yes, ", "it is.")], 0);
    return run(provider).pipe(rx.toSessionEvents(retrying(provider)));
  },
  toAgentEvents: () => through("toAgentEvents", rx.toAgentEvents(), ask(faux([[thinking("Hm"), hello]]))),
  agentLoop: () => ({ agentLoop: run(faux([call, text("Yes")])) }),
  toSessionEvents() {
    const provider = faux([cutAfter(1, hello), text("Yes")]);
    const options = { ...retrying(provider), retry: { jitter: 0 } };
    return through("toSessionEvents", rx.toSessionEvents(options), run(provider));
  },
  throttleRender() {
    const source = ask(faux([text(..."abcdefghijk")], 5));
    return {
      ...through("throttleRender", rx.throttleRender(), source),
      deltas: source.pipe(rx.throttleRender(), rx.toTextDeltas()),
    };
  },
  toState() {
    const source = defer(() => run(faux([hello], 0))).pipe(
      zipWith(interval(10)),
      map(([event]) => event),
    );
    return {
      source,
      status: source.pipe(
        rx.toState(),
        map(({ status }) => status),
        distinctUntilChanged(),
      ),
    };
  },
  toText: () => through("toText", rx.toText(), ask(faux([[thinking("Hm"), hello]]))),
  toTextDeltas: () => through("toTextDeltas", rx.toTextDeltas(), ask(faux([[thinking("Hm"), hello]]))),
  ofType: () => through("ofType", rx.ofType("toolcall_end", "done"), ask(faux([[text("Wait"), call]]))),
  toObject() {
    const source = ask(faux([text('{"a":"x', 'y"', ',"b":[]}')]));
    return {
      source,
      toObject: source.pipe(
        rx.toObject({ type: "object" }),
        map(({ value }) => value),
      ),
    };
  },
  toWire() {
    const source = ask(faux([hello]));
    return { source, toWire: source.pipe(rx.toWire()), fromWire: source.pipe(rx.toWire(), rx.fromWire()) };
  },
  withRetry: () => attempts([rateLimit(1000), hello], "withRetry", ({ streamFn }) => rx.withRetry(streamFn)),
  withFallback: () =>
    attempts([{ ...failure("overloaded"), delayMs: 10 }, hello], "withFallback", ({ model, streamFn }) =>
      rx.withFallback(streamFn, [{ ...model, id: "other" }]),
    ),
};

for (const [name, source] of Object.entries(pictures)) {
  const file = new URL(`../docs/images/${name}.svg`, import.meta.url);
  const title = name === "layers" ? "A rate limit, a retry and a tool turn in the three layers" : `Marbles of ${name}`;
  const svg = timelineSvg(source(), title);
  if (!process.argv.includes("--check")) writeFileSync(file, svg);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== svg) {
    console.error(`docs/images/${name}.svg is out of date. Run: npm run build && node scripts/draw-pictures.mjs`);
    process.exitCode = 1;
  }
}
