import fc from "fast-check";
import { map, mergeMap, takeUntil, timer } from "rxjs";
import { createSession, throttleRender } from "rx-assistant";
import { createFaux, matchers, replay, runMarbles, thinking, toolCall, toRecording } from "rx-assistant/testing";

expect.extend(matchers);

const text = fc.string({ unit: "grapheme", maxLength: 12 });
const block = fc.oneof(
  text,
  text.map((thought) => thinking(thought, "signature")),
  fc.tuple(fc.constantFrom("slow", "missing"), text).map(([name, value]) => toolCall(name, { value })),
  fc.constant(toolCall("slow", '{"broken":')),
);
const reply = fc.record(
  {
    content: fc.array(block, { maxLength: 4 }),
    interleave: fc.boolean(),
    intervalMs: fc.nat(9),
    failure: fc.option(fc.record({ kind: fc.constantFrom("network", "auth", "context_overflow") }), {
      freq: 2,
      nil: undefined,
    }),
    afterDeltas: fc.nat(6),
  },
  { requiredKeys: ["content"] },
);
const action = fc.tuple(fc.nat(200), fc.constantFrom("prompt", "steer", "followUp", "abort", "compact"));
const tools = [{ name: "slow", description: "", parameters: {}, execute: () => timer(11).pipe(map(() => "ok")) }];

it("any session follows the protocol, throttled or not, and replays as it was recorded", () => {
  const property = fc.property(
    fc.array(reply, { maxLength: 6 }),
    fc.array(action, { maxLength: 4 }),
    (replies, actions) => {
      const [events, throttled, replayed] = [[], [], []];
      runMarbles(() => {
        const faux = createFaux({ responses: ({ index }) => replies[index] ?? "The end." });
        const session = createSession({
          ...faux,
          tools,
          retry: { baseDelayMs: 20, jitter: 0 },
          compaction: { keepRecentTokens: 1 },
        });
        const events$ = session.events$.pipe(takeUntil(timer(100_000)));
        events$.subscribe((event) => events.push(event));
        events$.pipe(throttleRender()).subscribe((event) => throttled.push(event));
        events$
          .pipe(
            toRecording(),
            mergeMap((recording) => replay(recording)),
          )
          .subscribe((event) => replayed.push(event));
        session.prompt("Hello");
        for (const [time, name] of actions) timer(time).subscribe(() => session[name]("More"));
      });
      expect(events).toFollowProtocol("session");
      expect(throttled).toFollowProtocol("session");
      expect(replayed).toEqual(events);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 100 });
});
