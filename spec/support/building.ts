import { TestScheduler } from "rxjs/testing";
import { MessageBuilder } from "../../lib/MessageBuilder.js";

export const model = { id: "m", api: "test-api", provider: "test", baseUrl: "http://127.0.0.1:1" };

/** The events that `write` causes on a real builder. */
export function eventsOf(write, onModel = model) {
  const events = [];
  write(new MessageBuilder(onModel, (event) => events.push(event)));
  return events;
}

/** The events of a whole answer that has these text deltas. */
export const answerOf = (...deltas) =>
  eventsOf((builder) => {
    const block = builder.startText();
    for (const delta of deltas) builder.append(block, delta);
    builder.done("stop");
  });

/** Subscribes, and notes all that happens. */
export function watch(source, onEvent = () => {}) {
  const seen = { events: [], types: [], completed: false, errors: [] };
  seen.subscription = source.subscribe({
    next: (event) => {
      seen.events.push(event);
      seen.types.push(event.type);
      onEvent(event);
    },
    error: (error) => seen.errors.push(error),
    complete: () => (seen.completed = true),
  });
  return seen;
}

export const inVirtualTime = (test) =>
  new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test);
