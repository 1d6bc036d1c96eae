import { TestScheduler } from "rxjs/testing";
import { createFaux, toolCall } from "../../adapters/testing/index.js";
import { textOf } from "../../lib/messages.js";
import { agentLoop } from "../../operators/agentLoop.js";

/** Runs a marble test. */
export const marbles = (test) => new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test);

/** A tool that takes any object. */
export const tool = (name, execute, fields = {}) => ({
  name,
  description: name,
  parameters: { type: "object" },
  execute,
  ...fields,
});

/** Subscribes, and keeps what comes. */
export function record(source) {
  const seen = { events: [], completed: false, subscription: undefined };
  seen.subscription = source.subscribe({
    next: (event) => seen.events.push(event),
    complete: () => (seen.completed = true),
  });
  return seen;
}

/** Starts a loop on scripted responses. */
export function start(responses, tools = [], config = {}) {
  const faux = createFaux({ responses });
  const run$ = agentLoop("Hi", { messages: [], tools }, { model: faux.model, streamFn: faux.streamFn, ...config });
  return Object.assign(record(run$), { run$, requests: faux.requests });
}

/** Starts a loop in which the model calls one tool and then answers. */
export const callOnce = (theTool, args = {}, config = {}) =>
  start([toolCall(theTool.name, args), "Done"], [theTool], config);

/** The `agent_end` of a recorded run. */
export const endOf = ({ events }) => events.find(({ type }) => type === "agent_end");

/** The tool results of a recorded run, as text. Errors start with "!". */
export const resultsOf = (run) =>
  endOf(run)
    .messages.filter(({ role }) => role === "toolResult")
    .map((result) => (result.isError ? "!" : "") + textOf(result));

/** A short name for an agent event. */
export function label(event) {
  if (event.type === "message_update") return event.assistantMessageEvent.type;
  if (event.type.startsWith("message_")) return `${event.message.role}_${event.type.slice("message_".length)}`;
  if (!event.toolName) return event.type;
  return `${event.toolName}_${event.approval ?? event.type.slice("tool_execution_".length)}`;
}

/** Lets Promises that are already settled run their callbacks. */
export const settle = () => new Promise((resolve) => setImmediate(resolve));
