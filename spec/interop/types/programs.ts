// Programs that a user would write. They are compiled under `strict`, never run.
import {
  agentLoop,
  createAssistantMessageEventStream,
  defineTool,
  lazyStream,
  ofType,
  stream,
  throttleRender,
  toAgentEvents,
  toObject,
  toSessionEvents,
  toText,
  withFallback,
  withRetry,
} from "rx-assistant";
import type {
  AgentEvent,
  AgentSessionEvent,
  AgentTool,
  AssistantMessageEvent,
  Context,
  Message,
  Model,
  StreamFn,
} from "rx-assistant";
import { interval, map, of, Subject, type Observable } from "rxjs";
import * as v from "valibot";
import { z } from "zod";

/** Compiles only when given `true`, and the two types are the same. `any` is the same only as itself. */
declare function same<A, B>(
  proof: (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : never,
): void;

declare const model: Model, context: Context, event: AssistantMessageEvent, history: Message[];

// Each layer keeps its type through throttleRender, and narrows with ofType.
const reply$ = stream(model, context).pipe(throttleRender());
const run$ = reply$.pipe(toAgentEvents(), throttleRender({ intervalMs: 50 }));
const session$ = stream(model, context).pipe(toAgentEvents(), toSessionEvents(), throttleRender());
same<typeof reply$, Observable<AssistantMessageEvent>>(true);
same<typeof run$, Observable<AgentEvent>>(true);
same<typeof session$, Observable<AgentSessionEvent>>(true);
reply$
  .pipe(ofType("text_delta", "thinking_delta"), throttleRender())
  .subscribe(({ delta: _delta }) => same<typeof _delta, string>(true));
reply$.pipe(ofType("toolcall_end")).subscribe(({ toolCall }) => toolCall.arguments.city);
run$.pipe(ofType("tool_execution_start")).subscribe(({ toolName: _toolName }) => same<typeof _toolName, string>(true));
session$.pipe(ofType("agent_end")).subscribe(({ willRetry: _willRetry }) => same<typeof _willRetry, boolean>(true));
session$.pipe(toText()).subscribe((_text) => same<typeof _text, string>(true));
// @ts-expect-error: this type is of another layer.
reply$.pipe(ofType("agent_end"));

// A tool's arguments come from its schema.
const fromZod = defineTool({
  name: "weather",
  description: "",
  parameters: z.object({ city: z.string(), days: z.number().default(1) }),
  needsApproval: ({ days }) => days > 7,
  execute: async (_id, args) => {
    same<typeof args, { city: string; days: number }>(true);
    return { content: [{ type: "text", text: args.city }], details: { days: args.days } };
  },
});
const fromValibot = defineTool({
  name: "count",
  description: "",
  parameters: v.object({ to: v.number() }),
  execute: (_id, { to }) => {
    same<typeof to, number>(true);
    return interval(to).pipe(map((tick) => ({ content: [{ type: "text", text: `${tick}` }] })));
  },
});
const fromJsonSchema = defineTool({
  name: "order",
  description: "",
  parameters: { type: "object" },
  execute: (_id, { id }: { id: number }) => `${id}`,
});
const givesData = defineTool({
  name: "place",
  description: "",
  parameters: z.object({}),
  execute: async () => ({ city: "Oslo", degrees: 4 }),
});
const plain: AgentTool<{ word: string }> = {
  name: "plain",
  description: "",
  parameters: { type: "object" },
  execute: async (_id, args) => ({ content: [{ type: "text", text: args.word }] }),
};
// @ts-expect-error: a text block needs its text.
defineTool({ ...plain, execute: async () => ({ content: [{ type: "text" }] }) });
const tools = [fromZod, fromValibot, fromJsonSchema, givesData, plain];
tools satisfies AgentTool[];
stream(model, { messages: history, tools });
agentLoop("Hi", { messages: history, tools }, { model, maxTurns: 3, temperature: 0 });

// Any source of events will do for a provider.
agentLoop("Hi", { messages: [] }, { model, streamFn: () => [event] });
agentLoop("Hi", { messages: [] }, { model, streamFn: async () => of(event) });
agentLoop("Hi", { messages: [] }, { model, streamFn: () => new Subject<AssistantMessageEvent>() });
agentLoop("Hi", { messages: [] }, { model }, new AbortController().signal, () => createAssistantMessageEventStream());
lazyStream(model, async function* () {
  yield event;
});
withFallback(withRetry(stream), [model]) satisfies StreamFn;

// The loop as an operator needs no cast.
const next = (added: readonly Message[]) => stream(model, { tools, messages: [...history, ...added] });
next([]).pipe(toAgentEvents({ tools, next }));
next([]).pipe(toAgentEvents({ tools, next: (added) => stream(model, { messages: [...history, ...added] }) }));

// A run's messages are the next one's history.
run$.pipe(ofType("agent_end")).subscribe(({ messages }) => {
  agentLoop(messages, { messages }, { model });
  stream(model, { messages });
});

// Structured output is optional throughout while it grows, and exact at the end.
reply$.pipe(toObject(z.object({ steps: z.array(z.string()) }))).subscribe((object) => {
  if (object.type === "partial") same<typeof object.value.steps, readonly string[] | undefined>(true);
  if (object.type === "done") same<typeof object.value, { steps: string[] }>(true);
});
run$.pipe(toObject<{ id: number }>({ type: "object" }), ofType("done")).subscribe(({ value }) => value.id.toFixed());
